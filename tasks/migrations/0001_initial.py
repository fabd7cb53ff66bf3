import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('compliance', '0001_initial'),
        ('experts', '0001_initial'),
        ('traces', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Arm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='For managers and the client. Experts see only the codename.', max_length=200)),
                ('codename', models.CharField(blank=True, help_text='Leave it empty to have one drawn.', max_length=60)),
                ('model', models.CharField(blank=True, help_text='As traces spell it, so that uploads can be checked.', max_length=200)),
                ('version', models.CharField(blank=True, max_length=100)),
                ('harness', models.CharField(blank=True, help_text='The IDE or CLI that drives the model.', max_length=200)),
                ('settings', models.TextField(blank=True, help_text='Whatever else defines this arm, such as reasoning effort.')),
                ('allows_training', models.BooleanField(default=False, help_text='Its terms allow training on what it writes.')),
                ('instructions', models.TextField(blank=True, help_text='Do not name the model here.', verbose_name='set-up instructions')),
                ('endpoint', models.CharField(blank=True, max_length=500)),
                ('model_alias', models.CharField(blank=True, help_text='The model name that an owner types.', max_length=200)),
                ('encrypted_key', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='arms', to='compliance.project')),
                ('replaces', models.OneToOneField(blank=True, help_text="The previous version. A study's next round takes the newest.", null=True, on_delete=django.db.models.deletion.PROTECT, related_name='replaced_by', to='tasks.arm')),
            ],
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('status', models.CharField(choices=[('draft', 'Draft'), ('open', 'Open'), ('closed', 'Closed'), ('released', 'Released')], default='draft', max_length=10)),
                ('deadline', models.DateTimeField()),
                ('target_tasks', models.PositiveIntegerField(default=30, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(10000000)], verbose_name='tasks wanted')),
                ('seat_cap', models.PositiveIntegerField(default=1)),
                ('opened_at', models.DateTimeField(blank=True, null=True)),
                ('closed_at', models.DateTimeField(blank=True, null=True)),
                ('released_at', models.DateTimeField(blank=True, null=True)),
                ('reopen_reason', models.TextField(blank=True)),
                ('imported_from', models.CharField(blank=True, choices=[('label_studio', 'Label Studio'), ('table', 'a ratings table')], max_length=12)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='rounds', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='Lane',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('reviewer', 'Reviewer'), ('adjudicator', 'Adjudicator')], max_length=12)),
                ('difficulty', models.PositiveSmallIntegerField()),
                ('tier', models.PositiveSmallIntegerField()),
                ('priority', models.SmallIntegerField()),
                ('stack', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
                ('round', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='lanes', to='tasks.round')),
            ],
        ),
        migrations.CreateModel(
            name='RoundArm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_anchor', models.BooleanField(default=False)),
                ('arm', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pins', to='tasks.arm')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pinned_arms', to='tasks.round')),
            ],
            options={
                'ordering': ['is_anchor', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='RoundTarget',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('category', models.CharField(blank=True, choices=[('bug_fix', 'Bug fix'), ('feature', 'Feature'), ('refactor', 'Refactor'), ('tests', 'Tests'), ('performance', 'Performance'), ('operations', 'Build and operations'), ('documentation', 'Documentation'), ('question', 'Question or review'), ('other', 'Other')], max_length=20)),
                ('difficulty', models.PositiveSmallIntegerField(blank=True, choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')], null=True)),
                ('count', models.PositiveIntegerField()),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='targets', to='tasks.round')),
                ('stack', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
            ],
        ),
        migrations.CreateModel(
            name='Seat',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('reviewer', 'Reviewer'), ('adjudicator', 'Adjudicator')], max_length=12)),
                ('reason', models.CharField(choices=[('planned', 'Planned'), ('sampled', 'Sampled'), ('doubt', 'Doubt'), ('gate', 'Added by the gate')], default='planned', max_length=10)),
                ('probability', models.FloatField(blank=True, null=True)),
                ('state', models.CharField(choices=[('open', 'Open'), ('taken', 'Taken'), ('done', 'Done'), ('cancelled', 'Cancelled')], default='open', max_length=10)),
                ('position', models.BigIntegerField(default=0)),
                ('lane', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='seats', to='tasks.lane')),
            ],
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('reviewer', 'Reviewer'), ('adjudicator', 'Adjudicator')], max_length=12)),
                ('status', models.CharField(choices=[('held', 'Held'), ('counted', 'Counted'), ('late', 'Late, not counted'), ('skipped', 'Skipped'), ('expired', 'Expired'), ('returned', 'Returned'), ('excluded', 'Excluded')], default='held', max_length=10)),
                ('route', models.CharField(choices=[('claimed', 'Next in the queue'), ('author', 'Author of the task'), ('by_hand', 'Assigned by a manager'), ('check', 'Gold, exam or practice'), ('imported', 'Judged elsewhere, and imported')], max_length=10)),
                ('tier', models.PositiveSmallIntegerField(blank=True, null=True)),
                ('position', models.BigIntegerField(blank=True, null=True)),
                ('side_order', models.JSONField(default=list)),
                ('claimed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('lease_expires_at', models.DateTimeField()),
                ('ended_at', models.DateTimeField(blank=True, null=True)),
                ('skip_reason', models.CharField(blank=True, choices=[('unfamiliar', 'I do not know this area well enough'), ('conflict', 'I know this task, or have an interest in it'), ('broken', 'The task, a trace or the set-up is broken'), ('no_time', 'I have run out of time')], max_length=12)),
                ('note', models.TextField(blank=True)),
                ('assigned_by', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('expert', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='experts.expert')),
                ('lane', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.lane')),
                ('seat', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='tasks.seat')),
            ],
        ),
        migrations.CreateModel(
            name='Study',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='Experts see it, so do not name an arm.', max_length=200)),
                ('question', models.TextField(blank=True, help_text='What the client wants to learn. Experts do not see it.')),
                ('mode', models.CharField(choices=[('single', 'Single (one arm)'), ('gsb', 'Good, Same, Bad (two arms)'), ('ranking', 'Ranking (three arms)')], max_length=10)),
                ('is_shadow_test', models.BooleanField(default=False, help_text='A team compares agents on a few of its own tasks. It needs no tiers or grading, and is not ranked.', verbose_name='shadow test')),
                ('reviewers', models.PositiveSmallIntegerField(default=2, help_text='On each task that is reviewed.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(9)])),
                ('review_percent', models.PositiveSmallIntegerField(default=100, help_text='Drawn at random after the owner has judged.', validators=[django.core.validators.MaxValueValidator(100)], verbose_name='tasks reviewed (%)')),
                ('anchor_percent', models.PositiveSmallIntegerField(default=50, help_text='In single mode, when a round has an anchor.', validators=[django.core.validators.MaxValueValidator(100)], verbose_name='tasks anchored (%)')),
                ('max_share_percent', models.PositiveSmallIntegerField(default=50, help_text="The most of a round's planned seats that one expert may take.", validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name="one expert's share (%)")),
                ('owner_lease_hours', models.PositiveSmallIntegerField(default=24, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(8784)])),
                ('review_lease_hours', models.PositiveSmallIntegerField(default=2, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(8784)])),
                ('start_before_grading', models.BooleanField(default=True, help_text='An active expert starts on their own task at once, and it is graded afterwards.')),
                ('cadence_days', models.PositiveSmallIntegerField(blank=True, help_text='Open the next round this many days after the last one opened. Empty: by hand.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(3660)])),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='studies', to='compliance.project')),
            ],
            options={
                'verbose_name_plural': 'studies',
            },
        ),
        migrations.AddField(
            model_name='round',
            name='study',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='rounds', to='tasks.study'),
        ),
        migrations.CreateModel(
            name='PoolMember',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('quota', models.PositiveIntegerField(blank=True, help_text='The most seats in one round. Empty: no quota.', null=True)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pools', to='experts.expert')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pool', to='tasks.study')),
            ],
        ),
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=200)),
                ('purpose', models.CharField(choices=[('work', 'Work'), ('gold', 'Gold'), ('exam', 'Exam'), ('practice', 'Practice')], default='work', max_length=10)),
                ('origin', models.CharField(choices=[('proposed', 'Proposed by an expert'), ('imported', 'Imported as a prompt'), ('with_traces', 'Imported with traces'), ('with_ratings', 'Imported with its judgments')], max_length=12)),
                ('station', models.CharField(choices=[('grading', 'Grading'), ('running', 'Running'), ('reviewing', 'Reviewing'), ('adjudicating', 'Adjudicating'), ('settled', 'Settled'), ('dropped', 'Dropped'), ('withdrawn', 'Withdrawn'), ('rejected', 'Rejected')], default='grading', max_length=12)),
                ('title', models.CharField(max_length=200)),
                ('prompt', models.TextField()),
                ('acceptance_criteria', models.TextField(blank=True)),
                ('repository', models.CharField(blank=True, max_length=500)),
                ('revision', models.CharField(blank=True, max_length=200)),
                ('category', models.CharField(choices=[('bug_fix', 'Bug fix'), ('feature', 'Feature'), ('refactor', 'Refactor'), ('tests', 'Tests'), ('performance', 'Performance'), ('operations', 'Build and operations'), ('documentation', 'Documentation'), ('question', 'Question or review'), ('other', 'Other')], default='other', max_length=20)),
                ('priority', models.SmallIntegerField(default=0, help_text='Higher goes first.')),
                ('is_adversarial', models.BooleanField(default=False, verbose_name='adversarial')),
                ('hidden_constraints', models.TextField(blank=True)),
                ('is_anchored', models.BooleanField(default=False)),
                ('difficulty', models.PositiveSmallIntegerField(choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')])),
                ('checklist', models.JSONField(blank=True, default=dict)),
                ('grade', models.CharField(choices=[('pending', 'Pending'), ('confirmed', 'Confirmed'), ('sent_back', 'Sent back')], default='pending', max_length=10)),
                ('note', models.TextField(blank=True)),
                ('code_source', models.CharField(blank=True, max_length=500)),
                ('rights', models.CharField(choices=[('evaluation', 'Evaluation only'), ('training', 'Evaluation and training')], default='evaluation', max_length=10)),
                ('snapshot', models.FileField(blank=True, max_length=200, upload_to='')),
                ('test_command', models.CharField(blank=True, max_length=1000)),
                ('accepted_change', models.TextField(blank=True)),
                ('fingerprint', models.BinaryField(blank=True, default=b'')),
                ('review_probability', models.FloatField(blank=True, null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('settled_at', models.DateTimeField(blank=True, null=True)),
                ('author', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='authored_tasks', to='experts.expert')),
                ('graded_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='compliance.project')),
                ('round', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='tasks.round')),
                ('similar_to', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.task')),
                ('source', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='copies', to='tasks.task')),
                ('stack', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
            ],
        ),
        migrations.AddField(
            model_name='seat',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='seats', to='tasks.task'),
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField()),
                ('attempt', models.PositiveSmallIntegerField(default=1)),
                ('is_retried', models.BooleanField(default=False)),
                ('is_counted', models.BooleanField(default=False)),
                ('outcome', models.CharField(blank=True, choices=[('completed', 'Completed'), ('abandoned', 'Abandoned'), ('agent_failed', 'Agent failed'), ('infrastructure_failed', 'Infrastructure failed')], max_length=30)),
                ('diff', models.TextField(blank=True, verbose_name='final diff')),
                ('test_output', models.TextField(blank=True)),
                ('note', models.TextField(blank=True)),
                ('model_mismatch', models.BooleanField(default=False)),
                ('ended_at', models.DateTimeField(blank=True, null=True)),
                ('arm', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='tasks.arm')),
                ('assignment', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='tasks.assignment')),
                ('trace', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='traces.trace')),
                ('upload', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='traces.upload')),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='tasks.task')),
            ],
        ),
        migrations.AddField(
            model_name='assignment',
            name='task',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='tasks.task'),
        ),
        migrations.CreateModel(
            name='TaskImport',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('status', models.CharField(choices=[('checking', 'Checking'), ('ready', 'Ready'), ('refused', 'Refused'), ('importing', 'Importing'), ('done', 'Done')], default='checking', max_length=10)),
                ('has_archive', models.BooleanField(default=False)),
                ('difficulty', models.PositiveSmallIntegerField(blank=True, choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')], null=True)),
                ('rows_read', models.PositiveIntegerField(default=0)),
                ('report', models.JSONField(blank=True, default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='imports', to='tasks.round')),
                ('stack', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
                ('started_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Workload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('seats', models.PositiveIntegerField(default=0)),
                ('expert', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='workloads', to='tasks.round')),
            ],
        ),
        migrations.AddConstraint(
            model_name='arm',
            constraint=models.UniqueConstraint(models.F('project'), django.db.models.functions.text.Lower('name'), name='one_arm_name', violation_error_message='That arm name is taken.'),
        ),
        migrations.AddConstraint(
            model_name='arm',
            constraint=models.UniqueConstraint(models.F('project'), django.db.models.functions.text.Lower('codename'), name='one_codename', violation_error_message='That codename is taken.'),
        ),
        migrations.AddConstraint(
            model_name='lane',
            constraint=models.UniqueConstraint(fields=('round', 'role', 'stack', 'difficulty', 'tier', 'priority'), name='one_lane'),
        ),
        migrations.AddConstraint(
            model_name='roundarm',
            constraint=models.UniqueConstraint(fields=('round', 'arm'), name='arm_pinned_once'),
        ),
        migrations.AddConstraint(
            model_name='roundarm',
            constraint=models.UniqueConstraint(condition=models.Q(('is_anchor', True)), fields=('round',), name='one_anchor'),
        ),
        migrations.AddConstraint(
            model_name='study',
            constraint=models.UniqueConstraint(models.F('project'), django.db.models.functions.text.Lower('name'), name='one_study_name', violation_error_message='That study name is taken.'),
        ),
        migrations.AddConstraint(
            model_name='study',
            constraint=models.CheckConstraint(condition=models.Q(('is_shadow_test', True), ('mode', 'single'), _negated=True), name='shadow_test_compares_arms', violation_error_message='A shadow test compares two or three arms.'),
        ),
        migrations.AddConstraint(
            model_name='round',
            constraint=models.UniqueConstraint(fields=('study', 'number'), name='one_round_number'),
        ),
        migrations.AddConstraint(
            model_name='poolmember',
            constraint=models.UniqueConstraint(fields=('expert', 'study'), name='one_pool_place'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['round', 'purpose', 'station', 'stack', 'category', 'difficulty'], name='tasks_by_station'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('purpose', 'work'), ('station', 'settled')), fields=['round', 'settled_at'], name='settled_work'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('grade', 'pending')), fields=['round'], name='tasks_to_grade'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.UniqueConstraint(fields=('round', 'key'), name='one_task_key'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(('difficulty__range', (1, 5))), name='difficulty_in_range'),
        ),
        migrations.AddIndex(
            model_name='seat',
            index=models.Index(condition=models.Q(('state', 'open')), fields=['lane', 'position'], name='open_seats'),
        ),
        migrations.AddIndex(
            model_name='seat',
            index=models.Index(condition=models.Q(('reason', 'gate')), fields=['task'], name='seats_added_by_gate'),
        ),
        migrations.AddConstraint(
            model_name='seat',
            constraint=models.UniqueConstraint(condition=models.Q(('role', 'owner'), models.Q(('state', 'cancelled'), _negated=True)), fields=('task',), name='one_owner_seat'),
        ),
        migrations.AddConstraint(
            model_name='seat',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('reason', 'sampled'), _negated=True), models.Q(('probability__gt', 0), ('probability__isnull', False)), _connector='OR'), name='sampled_seat_has_probability'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('model_mismatch', True)), fields=['task'], name='runs_of_other_models'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.UniqueConstraint(condition=models.Q(('is_counted', True)), fields=('task', 'arm'), name='one_counted_run'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.UniqueConstraint(fields=('assignment', 'arm', 'attempt'), name='one_run_attempt'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.CheckConstraint(condition=models.Q(('is_retried', False), models.Q(('is_counted', False), ('outcome', 'infrastructure_failed')), _connector='OR'), name='only_infrastructure_failures_are_retried'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.CheckConstraint(condition=models.Q(('is_counted', False), models.Q(('outcome', ''), _negated=True), _connector='OR'), name='counted_run_has_ended'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['task', 'expert'], name='assignments_by_task'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['expert', 'lane', 'position'], name='assignments_by_lane'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(condition=models.Q(('status', 'held')), fields=['expert'], name='held_by_expert'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(condition=models.Q(('status', 'held')), fields=['lease_expires_at'], name='held_by_lease'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(condition=models.Q(('skip_reason', 'broken')), fields=['task'], name='skipped_as_broken'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['claimed_at'], name='assignments_by_time'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.UniqueConstraint(condition=models.Q(('status__in', ['held', 'counted'])), fields=('seat',), name='one_assignment_in_seat'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.UniqueConstraint(condition=models.Q(('status__in', ['held', 'counted'])), fields=('task', 'expert'), name='one_seat_for_expert'),
        ),
        migrations.AddConstraint(
            model_name='workload',
            constraint=models.UniqueConstraint(fields=('expert', 'round'), name='one_workload'),
        ),
    ]
