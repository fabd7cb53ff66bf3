import django.core.validators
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
            name='Look',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('closed_at', models.DateTimeField()),
                ('number', models.PositiveSmallIntegerField(null=True)),
                ('data', models.JSONField()),
            ],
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
            ],
        ),
        migrations.CreateModel(
            name='Series',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('false_alert_percent', models.FloatField()),
                ('planned_rounds', models.PositiveSmallIntegerField()),
                ('ended_at', models.DateTimeField(null=True)),
            ],
            options={
                'verbose_name_plural': 'series',
            },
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
            ],
            options={
                'verbose_name_plural': 'thresholds',
            },
        ),
    ]
