import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('compliance', '0001_initial'),
        ('experts', '0001_initial'),
        ('tasks', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Draft',
            fields=[
                ('assignment', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='draft', serialize=False, to='tasks.assignment')),
                ('revision', models.PositiveIntegerField(default=0)),
                ('answers', models.JSONField(default=dict)),
                ('active_seconds', models.PositiveIntegerField(default=0)),
                ('saved_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Judgment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('reviewer', 'Reviewer'), ('adjudicator', 'Adjudicator')], max_length=12)),
                ('revision', models.PositiveSmallIntegerField(default=1)),
                ('is_blind', models.BooleanField()),
                ('comment', models.TextField(blank=True)),
                ('criteria', models.JSONField(default=list)),
                ('active_seconds', models.PositiveIntegerField(null=True)),
                ('submitted_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('assignment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='judgments', to='tasks.assignment')),
                ('expert', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='judgments', to='experts.expert')),
                ('supersedes', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='superseded_by', to='scoring.judgment')),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='judgments', to='tasks.task')),
            ],
        ),
        migrations.CreateModel(
            name='Rework',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('comment', models.TextField()),
                ('requested_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('judgment', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='rework', to='scoring.judgment')),
                ('requested_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Rubric',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('is_default', models.BooleanField(default=False, verbose_name='default')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='rubrics', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='RubricVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('rubric', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='versions', to='scoring.rubric')),
            ],
        ),
        migrations.CreateModel(
            name='RoundRubric',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scores_each_turn', models.BooleanField(default=False, verbose_name='ask for scores on each turn too')),
                ('reason_for_each_run', models.BooleanField(default=True, verbose_name='require a reason for each run')),
                ('reason_for_extreme_scores', models.BooleanField(default=True, verbose_name='require a reason for the lowest and highest scores')),
                ('round', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='rubric_pin', to='tasks.round')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pins', to='scoring.rubricversion')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='judgment',
            name='rubric_version',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.rubricversion'),
        ),
        migrations.CreateModel(
            name='Dimension',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.SlugField(db_index=False, max_length=60)),
                ('position', models.PositiveSmallIntegerField()),
                ('name', models.CharField(max_length=100)),
                ('question', models.TextField(blank=True)),
                ('levels', models.JSONField()),
                ('owner_only', models.BooleanField(default=False)),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='dimensions', to='scoring.rubricversion')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.CreateModel(
            name='RunAnswer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('side', models.PositiveSmallIntegerField()),
                ('reason', models.TextField(blank=True)),
                ('citations', models.JSONField(default=list)),
                ('result', models.CharField(blank=True, choices=[('accepted', 'Usable as it is'), ('after_edits', 'Usable after my own edits'), ('unusable', 'Not usable')], max_length=12)),
                ('interventions', models.PositiveSmallIntegerField(null=True)),
                ('rework_rounds', models.PositiveSmallIntegerField(null=True)),
                ('judgment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='run_answers', to='scoring.judgment')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.run')),
            ],
        ),
        migrations.CreateModel(
            name='Score',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('turn', models.PositiveIntegerField(null=True)),
                ('value', models.PositiveSmallIntegerField(null=True)),
                ('abstention', models.CharField(blank=True, choices=[('not_applicable', 'Not applicable'), ('cannot_judge', 'Cannot judge')], max_length=15)),
                ('reason', models.TextField(blank=True)),
                ('citations', models.JSONField(default=list)),
                ('dimension', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.dimension')),
                ('judgment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='scores', to='scoring.judgment')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.run')),
            ],
        ),
        migrations.CreateModel(
            name='StepLabel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('step', models.PositiveIntegerField()),
                ('is_good', models.BooleanField()),
                ('failure', models.CharField(blank=True, choices=[('misread_task', 'Misread the task'), ('ignored_instruction', 'Ignored an instruction'), ('wrong_code', 'Wrong code'), ('wrong_tool_use', 'Wrong tool use'), ('missed_error', 'Missed an error'), ('false_claim', 'False claim'), ('needless_question', 'Needless question'), ('needless_work', 'Needless work or a loop'), ('unsafe_action', 'Unsafe action'), ('gave_up', 'Stopped too early'), ('other', 'Other')], max_length=20)),
                ('judgment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='step_labels', to='scoring.judgment')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.run')),
            ],
        ),
        migrations.CreateModel(
            name='StudyRubric',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scores_each_turn', models.BooleanField(default=False, verbose_name='ask for scores on each turn too')),
                ('reason_for_each_run', models.BooleanField(default=True, verbose_name='require a reason for each run')),
                ('reason_for_extreme_scores', models.BooleanField(default=True, verbose_name='require a reason for the lowest and highest scores')),
                ('rubric', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.rubric')),
                ('study', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='rubric_choice', to='tasks.study')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Preference',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('ranks', models.JSONField()),
                ('tie', models.CharField(blank=True, choices=[('both_good', 'Both good'), ('both_bad', 'Both bad')], max_length=10)),
                ('dimension', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.dimension')),
                ('judgment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='preferences', to='scoring.judgment')),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('dimension', None)), fields=('judgment',), name='one_overall_preference'), models.UniqueConstraint(fields=('judgment', 'dimension'), name='one_preference')],
            },
        ),
        migrations.CreateModel(
            name='RatingImport',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('study_name', models.CharField(max_length=200)),
                ('arm_name', models.CharField(max_length=200)),
                ('difficulty', models.PositiveSmallIntegerField(choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')])),
                ('choices', models.JSONField(blank=True, default=dict)),
                ('sha256', models.CharField(blank=True, max_length=64)),
                ('status', models.CharField(choices=[('checking', 'Checking'), ('checked', 'Checked'), ('importing', 'Importing'), ('done', 'Done')], default='checking', max_length=10)),
                ('report', models.JSONField(blank=True, default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('round', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='rating_import', to='tasks.round')),
                ('stack', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
                ('started_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('status', 'done')), fields=('project', 'sha256'), name='file_imported_once')],
            },
        ),
        migrations.AddConstraint(
            model_name='rubric',
            constraint=models.UniqueConstraint(condition=models.Q(('is_default', True)), fields=('project',), name='one_default_rubric'),
        ),
        migrations.AddConstraint(
            model_name='rubric',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_rubric_name', violation_error_message='That name is taken.'),
        ),
        migrations.AddConstraint(
            model_name='rubricversion',
            constraint=models.UniqueConstraint(fields=('rubric', 'number'), name='one_rubric_version'),
        ),
        migrations.AddIndex(
            model_name='judgment',
            index=models.Index(fields=['expert', 'id'], name='judgments_by_expert'),
        ),
        migrations.AddConstraint(
            model_name='judgment',
            constraint=models.UniqueConstraint(fields=('assignment', 'revision'), name='one_judgment_revision'),
        ),
        migrations.AddConstraint(
            model_name='dimension',
            constraint=models.UniqueConstraint(fields=('version', 'key'), name='one_dimension_key'),
        ),
        migrations.AddConstraint(
            model_name='runanswer',
            constraint=models.UniqueConstraint(fields=('judgment', 'run'), name='one_answer_for_run'),
        ),
        migrations.AddConstraint(
            model_name='score',
            constraint=models.UniqueConstraint(condition=models.Q(('turn', None)), fields=('judgment', 'run', 'dimension'), name='one_score'),
        ),
        migrations.AddConstraint(
            model_name='score',
            constraint=models.UniqueConstraint(condition=models.Q(('turn__isnull', False)), fields=('judgment', 'run', 'dimension', 'turn'), name='one_turn_score'),
        ),
        migrations.AddConstraint(
            model_name='score',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('abstention', ''), ('value__gte', 1), ('value__isnull', False)), models.Q(('value', None), models.Q(('abstention', ''), _negated=True)), _connector='OR'), name='score_or_abstention'),
        ),
        migrations.AddConstraint(
            model_name='steplabel',
            constraint=models.UniqueConstraint(fields=('judgment', 'run', 'step'), name='one_step_label'),
        ),
        migrations.AddConstraint(
            model_name='steplabel',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('failure', ''), ('is_good', True)), models.Q(('is_good', False), models.Q(('failure', ''), _negated=True)), _connector='OR'), name='bad_step_has_failure'),
        ),
    ]
