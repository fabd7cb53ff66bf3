import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('compliance', '0001_initial'),
        ('scoring', '0001_initial'),
        ('tasks', '0001_initial'),
        ('traces', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='MinedTrace',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('user', models.CharField(blank=True, max_length=16)),
                ('date', models.DateField()),
                ('identity', models.CharField(blank=True, max_length=64)),
                ('run_outcome', models.CharField(blank=True, max_length=30)),
                ('category', models.CharField(choices=[('coding', 'Coding'), ('work', 'Work'), ('chat', 'Chat')], max_length=10)),
                ('language', models.CharField(blank=True, max_length=8)),
                ('prompt_length', models.PositiveIntegerField(default=0)),
                ('prompt_has_code', models.BooleanField(default=False)),
                ('repository', models.CharField(blank=True, max_length=200)),
                ('stack', models.CharField(blank=True, max_length=100)),
                ('task_type', models.CharField(blank=True, max_length=100)),
                ('difficulty', models.PositiveSmallIntegerField(blank=True, null=True)),
                ('confirmed_success', models.FloatField(null=True)),
                ('praise_over_complaint', models.FloatField(null=True)),
                ('weighted_feedback', models.FloatField(null=True)),
                ('bash_reliability', models.FloatField(null=True)),
                ('first_try_reliability', models.FloatField(null=True)),
                ('bash_recovery', models.FloatField(null=True)),
                ('correction_success', models.FloatField(null=True)),
                ('steering_effort', models.FloatField(null=True)),
                ('no_tool_hallucination', models.FloatField(null=True)),
                ('bash_exempt_share', models.FloatField(null=True)),
                ('reaction_count', models.PositiveIntegerField(default=0)),
                ('definitions_version', models.PositiveSmallIntegerField()),
                ('classifier_version', models.CharField(max_length=300)),
                ('mined_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('arm', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.arm')),
            ],
            options={
                'verbose_name': 'log',
            },
        ),
        migrations.CreateModel(
            name='PseudonymKey',
            fields=[
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='+', serialize=False, to='compliance.project')),
                ('encrypted_key', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='ImprovementBoard',
            fields=[
            ],
            options={
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('compliance.project',),
        ),
        migrations.CreateModel(
            name='ProjectLogs',
            fields=[
            ],
            options={
                'verbose_name': 'project',
                'verbose_name_plural': "projects' logs",
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('compliance.project',),
        ),
        migrations.CreateModel(
            name='Allocation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('weights', models.JSONField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='allocations', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='Draw',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('user', models.CharField(max_length=16)),
                ('probability', models.FloatField()),
                ('drawn_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('allocation', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='draws', to='analytics.allocation')),
                ('arm', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.arm')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='draws', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='LabelCorrection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('step', models.PositiveIntegerField()),
                ('label', models.CharField(max_length=20)),
                ('corrected_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('corrected_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('trace', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='label_corrections', to='traces.trace')),
            ],
        ),
        migrations.CreateModel(
            name='LogUpload',
            fields=[
                ('upload', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='+', serialize=False, to='traces.upload')),
                ('facts', models.JSONField(default=dict)),
                ('folders', models.CharField(blank=True, choices=[('', 'Nothing'), ('arm', 'The arm: arm/file'), ('user', 'The user: user/file'), ('arm/user', 'The arm, then the user: arm/user/file'), ('user/arm', 'The user, then the arm: user/arm/file')], max_length=10)),
                ('file_count', models.PositiveIntegerField(null=True)),
                ('files_read', models.PositiveIntegerField(default=0)),
                ('added', models.PositiveIntegerField(default=0)),
                ('continued', models.PositiveIntegerField(default=0)),
                ('duplicates', models.PositiveIntegerField(default=0)),
                ('problem_count', models.PositiveIntegerField(default=0)),
                ('problems', models.JSONField(default=list)),
                ('removed_at', models.DateTimeField(blank=True, null=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='log_uploads', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='Look',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('closed_at', models.DateTimeField()),
                ('number', models.PositiveSmallIntegerField(null=True)),
                ('data', models.JSONField()),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='looks', to='tasks.round')),
            ],
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('dimension', models.SlugField(db_index=False, max_length=60)),
                ('is_anchored', models.BooleanField(verbose_name='anchored')),
                ('drop', models.FloatField()),
                ('summary', models.TextField()),
                ('raised_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='raised')),
                ('shared_at', models.DateTimeField(blank=True, null=True, verbose_name='shared with the client')),
                ('acknowledged_at', models.DateTimeField(blank=True, null=True, verbose_name='acknowledged')),
                ('note', models.TextField(blank=True)),
                ('acknowledged_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('arm', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.arm')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='alerts', to='compliance.project')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='alerts', to='tasks.round')),
                ('look', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='alerts', to='analytics.look')),
            ],
        ),
        migrations.CreateModel(
            name='MinedDetail',
            fields=[
                ('mined', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='detail', serialize=False, to='analytics.minedtrace')),
                ('data', models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name='minedtrace',
            name='draw',
            field=models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='log', to='analytics.draw'),
        ),
        migrations.AddField(
            model_name='minedtrace',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='mined_traces', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='minedtrace',
            name='run',
            field=models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='mined', to='tasks.run'),
        ),
        migrations.AddField(
            model_name='minedtrace',
            name='trace',
            field=models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='mined', to='traces.trace'),
        ),
        migrations.CreateModel(
            name='Result',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('method_version', models.PositiveSmallIntegerField()),
                ('seed', models.PositiveIntegerField()),
                ('data', models.JSONField()),
                ('judgment_ids', models.JSONField()),
                ('severity', models.JSONField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('shared_at', models.DateTimeField(blank=True, null=True)),
                ('withdrawn_at', models.DateTimeField(blank=True, null=True)),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='results', to='tasks.round')),
                ('shared_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Series',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('false_alert_percent', models.FloatField()),
                ('planned_rounds', models.PositiveSmallIntegerField()),
                ('ended_at', models.DateTimeField(null=True)),
                ('anchor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.arm')),
                ('baseline', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.round')),
                ('rubric_version', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.rubricversion')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='series', to='tasks.study')),
            ],
            options={
                'verbose_name_plural': 'series',
            },
        ),
        migrations.AddField(
            model_name='look',
            name='series',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='looks', to='analytics.series'),
        ),
        migrations.CreateModel(
            name='StoredBoard',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('question', models.CharField(max_length=600)),
                ('fingerprint', models.CharField(blank=True, max_length=200)),
                ('data', models.JSONField(null=True)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='stored_boards', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='Thresholds',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('false_alert_percent', models.FloatField(default=5, help_text='Over all the dimensions and planned rounds of a series. A change applies from the next series.', validators=[django.core.validators.MinValueValidator(0.1), django.core.validators.MaxValueValidator(20)], verbose_name='chance of any false alert (%)')),
                ('planned_rounds', models.PositiveSmallIntegerField(default=12, help_text='Fewer rounds make each test more sensitive. When they are used up, a new series begins.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name='rounds in a series')),
                ('same_margin', models.FloatField(default=0.1, help_text='Two arms are the same only if the whole interval of the GSB score lies this close to 0.', validators=[django.core.validators.MinValueValidator(0.01), django.core.validators.MaxValueValidator(1)], verbose_name='margin for "same"')),
                ('steady_margin', models.FloatField(default=0.25, help_text='In rubric points. A trend is steady only if the whole interval of its change lies this close to 0.', validators=[django.core.validators.MinValueValidator(0.01), django.core.validators.MaxValueValidator(5)], verbose_name='margin for "steady"')),
                ('bad_score', models.PositiveSmallIntegerField(default=2, help_text='A score at or below this counts as a bad outcome.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(9)], verbose_name='highest bad score')),
                ('study', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='thresholds', to='tasks.study')),
            ],
            options={
                'verbose_name_plural': 'thresholds',
            },
        ),
        migrations.AddConstraint(
            model_name='draw',
            constraint=models.CheckConstraint(condition=models.Q(('probability__gt', 0), ('probability__lt', 1)), name='draw_is_by_chance'),
        ),
        migrations.AddConstraint(
            model_name='labelcorrection',
            constraint=models.UniqueConstraint(fields=('trace', 'step'), name='one_label_for_step'),
        ),
        migrations.AddConstraint(
            model_name='alert',
            constraint=models.UniqueConstraint(fields=('look', 'arm', 'dimension'), name='one_alert_for_test'),
        ),
        migrations.AddIndex(
            model_name='minedtrace',
            index=models.Index(fields=['project', 'date'], name='mined_by_date'),
        ),
        migrations.AddConstraint(
            model_name='minedtrace',
            constraint=models.UniqueConstraint(condition=models.Q(('identity', ''), _negated=True), fields=('project', 'identity'), name='one_copy_of_log'),
        ),
        migrations.AddConstraint(
            model_name='minedtrace',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('confirmed_success__range', (0, 1))), models.Q(('praise_over_complaint__range', (0, 1))), models.Q(('weighted_feedback__range', (0, 1))), models.Q(('bash_reliability__range', (0, 1))), models.Q(('first_try_reliability__range', (0, 1))), models.Q(('bash_recovery__range', (0, 1))), models.Q(('correction_success__range', (0, 1))), models.Q(('steering_effort__range', (0, 1))), models.Q(('no_tool_hallucination__range', (0, 1)))), name='signals_in_range'),
        ),
        migrations.AddConstraint(
            model_name='minedtrace',
            constraint=models.CheckConstraint(condition=models.Q(('difficulty__range', (1, 5))), name='mined_difficulty_in_range'),
        ),
        migrations.AddConstraint(
            model_name='series',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('anchor', None), ('baseline__isnull', False)), models.Q(('anchor__isnull', False), ('baseline', None)), _connector='OR'), name='series_has_one_reference'),
        ),
        migrations.AddConstraint(
            model_name='look',
            constraint=models.UniqueConstraint(fields=('round', 'closed_at'), name='one_look_for_closing'),
        ),
        migrations.AddConstraint(
            model_name='look',
            constraint=models.UniqueConstraint(fields=('series', 'number'), name='one_look_number'),
        ),
        migrations.AddConstraint(
            model_name='storedboard',
            constraint=models.UniqueConstraint(fields=('project', 'question'), name='one_board_for_question'),
        ),
    ]
