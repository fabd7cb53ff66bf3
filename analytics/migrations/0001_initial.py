import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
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
            ],
        ),
        migrations.CreateModel(
            name='LabelCorrection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('step', models.PositiveIntegerField()),
                ('label', models.CharField(max_length=20)),
                ('corrected_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Look',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('closed_at', models.DateTimeField()),
                ('number', models.PositiveSmallIntegerField(null=True)),
                ('data', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='MinedTrace',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('user', models.CharField(blank=True, max_length=16)),
                ('date', models.DateField()),
                ('draw_reference', models.CharField(blank=True, max_length=64)),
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
            ],
            options={
                'verbose_name': 'log',
            },
        ),
    ]
