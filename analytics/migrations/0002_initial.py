import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('analytics', '0001_initial'),
        ('compliance', '0001_initial'),
        ('scoring', '0001_initial'),
        ('tasks', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='series',
            name='rubric_version',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.rubricversion'),
        ),
        migrations.AddField(
            model_name='series',
            name='study',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='series', to='tasks.study'),
        ),
        migrations.AddField(
            model_name='look',
            name='series',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='looks', to='analytics.series'),
        ),
        migrations.AddField(
            model_name='storedboard',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='stored_boards', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='thresholds',
            name='study',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='thresholds', to='tasks.study'),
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
