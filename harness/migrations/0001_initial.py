import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('compliance', '0001_initial'),
        ('tasks', '0001_initial'),
        ('traces', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='ArmAgent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('command', models.TextField(help_text='Runs in the workspace, without a shell. It may hold {prompt}, {prompt_file}, {trace} and {workspace}. The prompt is on standard input too.', max_length=20000)),
                ('network', models.BooleanField(default=False, help_text='Needed to reach a model. The agent can then reach whatever the worker can.', verbose_name='may use the network')),
                ('variables', models.JSONField(blank=True, default=list, help_text='The names of the variables that it gets.')),
                ('arm', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='agent', to='tasks.arm')),
            ],
            options={
                'verbose_name': 'agent',
            },
        ),
        migrations.CreateModel(
            name='Benchmark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('note', models.CharField(blank=True, help_text='What it is for. The client can read this.', max_length=500)),
                ('status', models.CharField(choices=[('checking', 'Checking its tasks'), ('frozen', 'Frozen'), ('empty', 'No task passed')], default='checking', max_length=10)),
                ('is_shared', models.BooleanField(default=False, verbose_name='shared with the client')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('frozen_at', models.DateTimeField(blank=True, null=True)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='benchmarks', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='BenchmarkRun',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('attempts_per_task', models.PositiveSmallIntegerField(default=3, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(10)])),
                ('minutes', models.PositiveSmallIntegerField(default=30, help_text='For each attempt.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(120)])),
                ('command', models.TextField()),
                ('network', models.BooleanField(default=False)),
                ('variables', models.JSONField(blank=True, default=list)),
                ('discard_reason', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('arm', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='benchmark_runs', to='tasks.arm')),
                ('benchmark', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='harness.benchmark')),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='BenchmarkTask',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(choices=[('checking', 'Checking'), ('kept', 'Kept'), ('left_out', 'Left out')], default='checking', max_length=10)),
                ('reason', models.TextField(blank=True)),
                ('benchmark', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='entries', to='harness.benchmark')),
            ],
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveSmallIntegerField()),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('solved', 'Solved'), ('unsolved', 'Not solved'), ('void', 'Void')], default='waiting', max_length=10)),
                ('problem', models.TextField(blank=True)),
                ('failing', models.JSONField(default=list)),
                ('broken', models.JSONField(default=list)),
                ('diff', models.TextField(blank=True)),
                ('test_output', models.TextField(blank=True)),
                ('agent_output', models.TextField(blank=True)),
                ('exit_status', models.SmallIntegerField(null=True)),
                ('limit', models.CharField(blank=True, choices=[('time', 'time'), ('memory', 'memory'), ('processes', 'processes'), ('output', 'output'), ('file size', 'file size'), ('disk', 'disk')], max_length=10)),
                ('seconds', models.FloatField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('trace', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='traces.trace')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='harness.benchmarkrun')),
                ('entry', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='harness.benchmarktask')),
            ],
            options={
                'verbose_name': 'benchmark attempt',
            },
        ),
        migrations.CreateModel(
            name='Candidate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('test_command', models.CharField(default='pytest', help_text='pytest and node --test need nothing more. Tell any other runner to write JUnit XML to {junit}.', max_length=1000)),
                ('setup_command', models.CharField(blank=True, help_text='Runs before each run of the tests, with no network.', max_length=1000, verbose_name='set-up command')),
                ('install_command', models.CharField(blank=True, help_text='Fetches dependencies into the tree, as npm ci does. It can reach whatever the worker can.', max_length=1000)),
                ('seconds', models.PositiveIntegerField(default=600, help_text='In seconds, for one run of the tests.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(86400)], verbose_name='time limit')),
                ('title', models.CharField(max_length=200)),
                ('prompt', models.TextField()),
                ('prompt_digest', models.CharField(db_index=True, max_length=64)),
                ('commit', models.CharField(blank=True, max_length=200)),
                ('base', models.CharField(choices=[('current', 'The current code'), ('parent', "The commit's parent"), ('snapshot', "The task's snapshot")], default='current', max_length=10)),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('accepted', 'Accepted'), ('rejected', 'Rejected'), ('failed', 'Could not be checked'), ('retired', 'Retired')], default='waiting', max_length=10)),
                ('stage', models.CharField(blank=True, choices=[('link', 'Link'), ('prompt', 'Prompt'), ('testability', 'Testability'), ('back_out', 'Back-out'), ('find_tests', 'Find tests'), ('relevance', 'Relevance'), ('stability', 'Stability'), ('sanity', 'Sanity'), ('refresh', 'Refresh')], max_length=12)),
                ('cause', models.CharField(blank=True, choices=[('not_merged', 'The change was not merged'), ('no_change', 'There is no change to back out'), ('does_not_apply', 'The change does not fit its snapshot'), ('several_prompts', 'It took more than one prompt'), ('several_sessions', 'It was built from several sessions'), ('template', 'The prompt is a template message'), ('leak', 'The prompt leaks the answer'), ('secret', 'The prompt holds a secret'), ('duplicate', 'It repeats another candidate'), ('documentation', 'Documentation only'), ('tests_only', 'Test writing only'), ('visual', 'Appearance only'), ('conflict', 'Later changes conflict with the back-out'), ('reverted', 'The change is no longer in the code'), ('no_tests', 'No tests were found'), ('irrelevant', 'The tests do not reach the change'), ('flaky', 'The deciding tests are flaky'), ('failing', 'The tests fail even with the change'), ('no_fail_to_pass', 'The tests pass even without the change'), ('solved_by_nothing', 'Doing nothing solves it'), ('reference_fails', 'The real change does not solve it')], max_length=20)),
                ('reason', models.TextField(blank=True)),
                ('decided_by', models.JSONField(blank=True, default=dict)),
                ('relevant_by', models.JSONField(blank=True, default=dict)),
                ('excluded', models.JSONField(blank=True, default=dict)),
                ('output', models.TextField(blank=True)),
                ('revision', models.CharField(blank=True, max_length=64)),
                ('checked_at', models.DateTimeField(blank=True, null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='candidates', to='compliance.project')),
                ('reference_arm', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.arm')),
                ('task', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='candidate', to='tasks.task')),
            ],
            options={
                'verbose_name': 'curation candidate',
            },
        ),
        migrations.CreateModel(
            name='CuratedTask',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('test_command', models.CharField(default='pytest', help_text='pytest and node --test need nothing more. Tell any other runner to write JUnit XML to {junit}.', max_length=1000)),
                ('setup_command', models.CharField(blank=True, help_text='Runs before each run of the tests, with no network.', max_length=1000, verbose_name='set-up command')),
                ('install_command', models.CharField(blank=True, help_text='Fetches dependencies into the tree, as npm ci does. It can reach whatever the worker can.', max_length=1000)),
                ('seconds', models.PositiveIntegerField(default=600, help_text='In seconds, for one run of the tests.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(86400)], verbose_name='time limit')),
                ('is_current', models.BooleanField(default=True)),
                ('prompt', models.TextField()),
                ('revision', models.CharField(max_length=64)),
                ('snapshot', models.FileField(max_length=200, upload_to='')),
                ('reference_patch', models.BinaryField()),
                ('test_patch', models.BinaryField(blank=True)),
                ('changed_files', models.JSONField()),
                ('test_files', models.JSONField()),
                ('fail_to_pass', models.JSONField()),
                ('pass_to_pass', models.JSONField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('candidate', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='versions', to='harness.candidate')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='curated_tasks', to='compliance.project')),
                ('reference_arm', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.arm')),
            ],
        ),
        migrations.AddField(
            model_name='benchmarktask',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='harness.curatedtask'),
        ),
        migrations.CreateModel(
            name='Repository',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('test_command', models.CharField(default='pytest', help_text='pytest and node --test need nothing more. Tell any other runner to write JUnit XML to {junit}.', max_length=1000)),
                ('setup_command', models.CharField(blank=True, help_text='Runs before each run of the tests, with no network.', max_length=1000, verbose_name='set-up command')),
                ('install_command', models.CharField(blank=True, help_text='Fetches dependencies into the tree, as npm ci does. It can reach whatever the worker can.', max_length=1000)),
                ('seconds', models.PositiveIntegerField(default=600, help_text='In seconds, for one run of the tests.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(86400)], verbose_name='time limit')),
                ('name', models.CharField(max_length=200)),
                ('bundle', models.FileField(blank=True, help_text='From git bundle create code.bundle HEAD. Upload a new one as code moves.', max_length=200, upload_to='')),
                ('path', models.CharField(blank=True, help_text='In place of a bundle: a clone on the worker, in a folder that JURYBOX_REPOSITORY_FOLDERS allows.', max_length=1000)),
                ('branch', models.CharField(blank=True, help_text='Where the current code is, if not at HEAD.', max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='repositories', to='compliance.project')),
            ],
            options={
                'verbose_name_plural': 'repositories',
            },
        ),
        migrations.AddField(
            model_name='candidate',
            name='repository',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='candidates', to='harness.repository'),
        ),
        migrations.AddField(
            model_name='benchmark',
            name='repository',
            field=models.ForeignKey(blank=True, help_text='With one, the benchmark holds only its tasks.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='harness.repository'),
        ),
        migrations.CreateModel(
            name='Workflow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=50)),
                ('version', models.PositiveIntegerField()),
                ('description', models.TextField(blank=True)),
                ('digest', models.CharField(max_length=64)),
                ('file', models.FileField(max_length=200, upload_to='')),
                ('stages', models.JSONField(help_text='As declared: name, prompt, outputs, weight, pass mark and budget.')),
                ('status', models.CharField(choices=[('checking', 'Being checked'), ('ready', 'Ready'), ('unusable', 'Unusable')], default='checking', max_length=10)),
                ('validation', models.JSONField(blank=True, help_text='What the references and doing nothing score.', null=True)),
                ('is_shared', models.BooleanField(default=False, verbose_name='shared with the client')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='added')),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='added by')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='workflows', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='WorkflowRun',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('command', models.TextField(help_text="The arm's command when the run was asked for.")),
                ('mode', models.CharField(choices=[('recovery', 'Recovery'), ('cascade', 'Cascade')], max_length=10)),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('finished', 'Finished'), ('void', 'Void'), ('cancelled', 'Cancelled')], default='waiting', max_length=10)),
                ('void_reason', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='asked for')),
                ('ended_at', models.DateTimeField(blank=True, null=True)),
                ('arm', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='workflow_runs', to='tasks.arm')),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('workflow', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='harness.workflow')),
            ],
        ),
        migrations.CreateModel(
            name='RunStage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveSmallIntegerField()),
                ('result', models.JSONField()),
                ('outputs', models.JSONField()),
                ('agent_log', models.TextField(blank=True)),
                ('grader_log', models.TextField(blank=True)),
                ('workspace', models.FileField(max_length=200, upload_to='')),
                ('home', models.FileField(blank=True, max_length=200, upload_to='')),
                ('trace', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='workflow_stages', to='traces.trace')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='stages', to='harness.workflowrun')),
            ],
            options={
                'ordering': ['number'],
            },
        ),
        migrations.CreateModel(
            name='BenchmarkExport',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('format', models.CharField(choices=[('swe-bench', 'SWE-bench'), ('harbor', 'Harbor')], max_length=10)),
                ('file', models.FileField(blank=True, max_length=200, upload_to='')),
                ('error', models.TextField(blank=True)),
                ('benchmark', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='exports', to='harness.benchmark')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('benchmark', 'format'), name='one_export_of_a_format')],
            },
        ),
        migrations.AddConstraint(
            model_name='benchmarkrun',
            constraint=models.UniqueConstraint(condition=models.Q(('discard_reason', '')), fields=('benchmark', 'arm'), name='one_run_of_an_arm'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.UniqueConstraint(fields=('run', 'entry', 'number'), name='one_benchmark_attempt'),
        ),
        migrations.AddConstraint(
            model_name='curatedtask',
            constraint=models.UniqueConstraint(condition=models.Q(('is_current', True)), fields=('candidate',), name='one_current_version'),
        ),
        migrations.AddConstraint(
            model_name='curatedtask',
            constraint=models.CheckConstraint(condition=models.Q(('fail_to_pass', []), _negated=True), name='a_test_decides_the_task'),
        ),
        migrations.AddConstraint(
            model_name='benchmarktask',
            constraint=models.UniqueConstraint(fields=('benchmark', 'task'), name='task_once_in_a_benchmark'),
        ),
        migrations.AddConstraint(
            model_name='repository',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_repository_name', violation_error_message='The project has a repository of this name.'),
        ),
        migrations.AddConstraint(
            model_name='repository',
            constraint=models.CheckConstraint(condition=models.Q(('bundle', ''), ('path', ''), _connector='OR'), name='repository_has_one_source'),
        ),
        migrations.AddConstraint(
            model_name='candidate',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('base', 'snapshot'), ('repository', None), ('task__isnull', False)), models.Q(models.Q(('base', 'snapshot'), _negated=True), models.Q(('commit', ''), _negated=True), ('repository__isnull', False)), _connector='OR'), name='candidate_has_code'),
        ),
        migrations.AddConstraint(
            model_name='candidate',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('status', 'rejected'), _negated=True), models.Q(models.Q(('stage', ''), _negated=True), models.Q(('cause', ''), _negated=True), models.Q(('reason', ''), _negated=True)), _connector='OR'), name='rejection_says_where_and_why'),
        ),
        migrations.AddConstraint(
            model_name='benchmark',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_benchmark_number'),
        ),
        migrations.AddConstraint(
            model_name='workflow',
            constraint=models.UniqueConstraint(fields=('project', 'name', 'version'), name='one_workflow_version'),
        ),
        migrations.AddConstraint(
            model_name='workflow',
            constraint=models.UniqueConstraint(fields=('project', 'digest'), name='one_copy_of_a_workflow'),
        ),
        migrations.AddConstraint(
            model_name='workflowrun',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('status', 'void'), models.Q(('void_reason', ''), _negated=True)), models.Q(models.Q(('status', 'void'), _negated=True), ('void_reason', '')), _connector='OR'), name='a_void_workflow_run_says_why'),
        ),
        migrations.AddConstraint(
            model_name='runstage',
            constraint=models.UniqueConstraint(fields=('run', 'number'), name='one_result_for_a_stage'),
        ),
    ]
