import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('compliance', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='TierRule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('level', models.PositiveSmallIntegerField(choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')], unique=True, verbose_name='tier')),
                ('min_years', models.PositiveSmallIntegerField(default=0, validators=[django.core.validators.MaxValueValidator(60)], verbose_name='years of experience')),
                ('min_exam', models.PositiveSmallIntegerField(default=0, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='exam score (%)')),
                ('min_accepted', models.PositiveIntegerField(default=0, verbose_name='accepted judgments in the stack')),
                ('min_quality', models.PositiveSmallIntegerField(default=0, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='measured quality (%)')),
            ],
            options={
                'ordering': ['level'],
            },
        ),
        migrations.CreateModel(
            name='Expert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(choices=[('screening', 'Screening'), ('exam', 'Exam'), ('nda', 'NDA'), ('probation', 'Probation'), ('active', 'Active'), ('rejected', 'Rejected'), ('suspended', 'Suspended'), ('retired', 'Retired'), ('imported', 'Imported')], default='screening', max_length=10)),
                ('clearance', models.PositiveSmallIntegerField(choices=[(1, 'Internal'), (2, 'Confidential'), (3, 'Restricted')], default=1)),
                ('years_of_experience', models.PositiveSmallIntegerField(default=0, validators=[django.core.validators.MaxValueValidator(60)])),
                ('employers', models.TextField(blank=True)),
                ('background', models.TextField(blank=True)),
                ('languages', models.CharField(blank=True, max_length=200)),
                ('hours_a_week', models.PositiveSmallIntegerField(blank=True, help_text='Empty is full-time.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(80)])),
                ('away_until', models.DateField(blank=True, null=True)),
                ('capacity', models.PositiveSmallIntegerField(default=3, help_text='How many assignments they may hold at once.', validators=[django.core.validators.MinValueValidator(1)])),
                ('declared_conflicts', models.TextField(blank=True)),
                ('conflicts_checked', models.BooleanField(default=True)),
                ('profile_saved_at', models.DateTimeField(blank=True, null=True)),
                ('failed_exams', models.PositiveSmallIntegerField(default=0)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('conflicts', models.ManyToManyField(blank=True, related_name='+', to='compliance.client')),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='expert', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Move',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('before', models.CharField(blank=True, choices=[('screening', 'Screening'), ('exam', 'Exam'), ('nda', 'NDA'), ('probation', 'Probation'), ('active', 'Active'), ('rejected', 'Rejected'), ('suspended', 'Suspended'), ('retired', 'Retired'), ('imported', 'Imported')], max_length=10)),
                ('after', models.CharField(choices=[('screening', 'Screening'), ('exam', 'Exam'), ('nda', 'NDA'), ('probation', 'Probation'), ('active', 'Active'), ('rejected', 'Rejected'), ('suspended', 'Suspended'), ('retired', 'Retired'), ('imported', 'Imported')], max_length=10)),
                ('reason', models.TextField()),
                ('made_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='moves', to='experts.expert')),
                ('made_by', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Policy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('takes_applications', models.BooleanField(default=False, help_text='Anyone who can reach this site may then apply.', verbose_name='public application form')),
                ('introduction', models.TextField(blank=True, help_text='Shown above the public form.', max_length=5000)),
                ('exam_items', models.PositiveSmallIntegerField(default=3, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(20)], verbose_name='items in an exam')),
                ('pass_mark', models.PositiveSmallIntegerField(default=70, help_text='The share of scores that must match the reference answers.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name='pass mark (%)')),
                ('retake_days', models.PositiveSmallIntegerField(default=7, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(365)], verbose_name='days before a retake')),
                ('max_attempts', models.PositiveSmallIntegerField(default=3, help_text='After the last, a manager decides.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(10)], verbose_name='attempts allowed')),
                ('probation_work', models.PositiveSmallIntegerField(default=5, help_text='A manager then confirms.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000)], verbose_name='accepted judgments to end probation')),
                ('tier_days', models.PositiveSmallIntegerField(default=365, help_text='With 0, tiers do not expire.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(3650)], verbose_name='days a tier lasts')),
                ('min_sample', models.PositiveSmallIntegerField(default=20, help_text='Quality counts for or against an expert only from this many checked judgments.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000)], verbose_name='minimum sample')),
            ],
            options={
                'verbose_name': 'admission policy',
                'verbose_name_plural': 'admission policy',
                'constraints': [models.CheckConstraint(condition=models.Q(('pk', 1)), name='one_admission_policy')],
            },
        ),
        migrations.CreateModel(
            name='Stack',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
            ],
            options={
                'ordering': ['name'],
                'constraints': [models.UniqueConstraint(django.db.models.functions.text.Lower('name'), name='one_stack_name', violation_error_message='There is already such a stack.')],
            },
        ),
        migrations.AddField(
            model_name='expert',
            name='stacks',
            field=models.ManyToManyField(blank=True, related_name='+', to='experts.stack'),
        ),
        migrations.CreateModel(
            name='Tier',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('level', models.PositiveSmallIntegerField(choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')])),
                ('reason', models.TextField()),
                ('set_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expires_at', models.DateTimeField(blank=True, null=True)),
                ('ended_at', models.DateTimeField(blank=True, null=True)),
                ('sample', models.PositiveIntegerField(default=0)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tiers', to='experts.expert')),
                ('set_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('stack', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
            ],
        ),
        migrations.CreateModel(
            name='Appeal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.TextField()),
                ('status', models.CharField(choices=[('open', 'Open'), ('upheld', 'Upheld'), ('denied', 'Denied')], default='open', max_length=10)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='made')),
                ('reply', models.TextField(blank=True)),
                ('decided_at', models.DateTimeField(blank=True, null=True)),
                ('decided_by', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='appeals', to='experts.expert')),
                ('move', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='appeal', to='experts.move')),
                ('tier', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='appeal', to='experts.tier')),
            ],
            options={
                'verbose_name': 'standing appeal',
            },
        ),
        migrations.CreateModel(
            name='TierProposal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('first', 'First tier'), ('promotion', 'Promotion'), ('demotion', 'Demotion'), ('renewal', 'Renewal')], max_length=10)),
                ('before', models.PositiveSmallIntegerField()),
                ('level', models.PositiveSmallIntegerField(choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')])),
                ('evidence', models.TextField()),
                ('sample', models.PositiveIntegerField(default=0)),
                ('by_policy', models.BooleanField(default=True)),
                ('status', models.CharField(choices=[('open', 'Open'), ('confirmed', 'Confirmed'), ('declined', 'Declined'), ('lapsed', 'Lapsed')], default='open', max_length=10)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='proposed')),
                ('decided_at', models.DateTimeField(blank=True, null=True)),
                ('note', models.TextField(blank=True)),
                ('decided_by', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tier_proposals', to='experts.expert')),
                ('stack', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
            ],
        ),
        migrations.CreateModel(
            name='ExamResult',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=60, unique=True)),
                ('right', models.PositiveSmallIntegerField()),
                ('total', models.PositiveSmallIntegerField()),
                ('passed', models.BooleanField()),
                ('finished_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exam_results', to='experts.expert')),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('right__lte', models.F('total')), ('total__gt', 0)), name='exam_result_is_a_share')],
            },
        ),
        migrations.CreateModel(
            name='Earning',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('earned', 'Earned'), ('unpriced', 'No rate yet'), ('priced', 'Priced later'), ('reversal', 'Reversal')], default='earned', max_length=10)),
                ('work', models.CharField(choices=[('run', 'Run'), ('owner', "Owner's judgment"), ('reviewer', 'Review'), ('adjudicator', 'Adjudication')], max_length=12)),
                ('difficulty', models.PositiveSmallIntegerField(choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')])),
                ('amount', models.DecimalField(decimal_places=2, max_digits=10)),
                ('key', models.CharField(max_length=80, unique=True)),
                ('reason', models.TextField(blank=True)),
                ('made_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date')),
                ('corrects', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='correction', to='experts.earning')),
                ('made_by', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('expert', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='earnings', to='experts.expert')),
            ],
            options={
                'verbose_name': 'ledger line',
                'verbose_name_plural': 'ledger',
                'indexes': [models.Index(fields=['expert', 'made_at'], name='earnings_by_expert'), models.Index(condition=models.Q(('kind', 'unpriced')), fields=['project'], name='unpriced_earnings')],
                'constraints': [models.CheckConstraint(condition=models.Q(models.Q(('amount__lt', 0), ('corrects__isnull', False), ('kind', 'reversal')), models.Q(models.Q(('kind', 'reversal'), _negated=True), ('amount__gte', 0)), _connector='OR'), name='only_reversals_are_negative')],
            },
        ),
        migrations.CreateModel(
            name='Rate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('work', models.CharField(choices=[('run', 'Run'), ('owner', "Owner's judgment"), ('reviewer', 'Review'), ('adjudicator', 'Adjudication')], max_length=12)),
                ('difficulty', models.PositiveSmallIntegerField(choices=[(1, '1'), (2, '2'), (3, '3'), (4, '4'), (5, '5')])),
                ('amount', models.DecimalField(decimal_places=2, max_digits=10, validators=[django.core.validators.MinValueValidator(0)])),
                ('set_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='in force from')),
                ('set_by', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('amount__gte', 0)), name='rate_is_not_negative')],
            },
        ),
        migrations.CreateModel(
            name='Quality',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('accepted', models.PositiveIntegerField(default=0)),
                ('right', models.PositiveIntegerField(default=0)),
                ('checked', models.PositiveIntegerField(default=0)),
                ('measured_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='qualities', to='experts.expert')),
                ('stack', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('expert', 'stack'), name='one_quality_in_stack'), models.CheckConstraint(condition=models.Q(('right__lte', models.F('checked'))), name='quality_is_a_share')],
            },
        ),
        migrations.AddConstraint(
            model_name='tier',
            constraint=models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('expert', 'stack'), name='one_tier_in_stack'),
        ),
        migrations.AddConstraint(
            model_name='tier',
            constraint=models.CheckConstraint(condition=models.Q(('level__range', (1, 5))), name='tier_in_range'),
        ),
        migrations.AddConstraint(
            model_name='appeal',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('move__isnull', False), ('tier', None)), models.Q(('move', None), ('tier__isnull', False)), _connector='OR'), name='appeal_of_tier_or_move'),
        ),
        migrations.AddConstraint(
            model_name='tierproposal',
            constraint=models.UniqueConstraint(condition=models.Q(('status', 'open')), fields=('expert', 'stack'), name='one_open_proposal'),
        ),
    ]
