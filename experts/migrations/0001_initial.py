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
        migrations.CreateModel(
            name='Expert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(choices=[('screening', 'Screening'), ('exam', 'Exam'), ('nda', 'NDA'), ('probation', 'Probation'), ('active', 'Active'), ('rejected', 'Rejected'), ('suspended', 'Suspended'), ('retired', 'Retired')], default='screening', max_length=10)),
                ('clearance', models.PositiveSmallIntegerField(choices=[(1, 'Internal'), (2, 'Confidential'), (3, 'Restricted')], default=1)),
                ('years_of_experience', models.PositiveSmallIntegerField(default=0, validators=[django.core.validators.MaxValueValidator(60)])),
                ('employers', models.TextField(blank=True)),
                ('languages', models.CharField(blank=True, max_length=200)),
                ('hours_a_week', models.PositiveSmallIntegerField(blank=True, help_text='Empty is full-time.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(80)])),
                ('away_until', models.DateField(blank=True, null=True)),
                ('capacity', models.PositiveSmallIntegerField(default=3, help_text='How many assignments they may hold at once.', validators=[django.core.validators.MinValueValidator(1)])),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('conflicts', models.ManyToManyField(blank=True, related_name='+', to='compliance.client')),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='expert', to=settings.AUTH_USER_MODEL)),
                ('stacks', models.ManyToManyField(blank=True, related_name='+', to='experts.stack')),
            ],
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
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tiers', to='experts.expert')),
                ('set_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('stack', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.stack')),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('expert', 'stack'), name='one_tier_in_stack'), models.CheckConstraint(condition=models.Q(('level__range', (1, 5))), name='tier_in_range')],
            },
        ),
    ]
