import django.db.models.deletion
import django.utils.timezone
import uuid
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
            name='Upload',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('sha256', models.CharField(max_length=64)),
                ('size', models.PositiveBigIntegerField()),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('read', 'Read'), ('refused', 'Refused')], default='waiting', max_length=10)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('uploaded_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Trace',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('position', models.PositiveIntegerField(default=1)),
                ('format', models.CharField(max_length=40)),
                ('model_names', models.JSONField(default=list)),
                ('step_count', models.PositiveIntegerField()),
                ('turn_count', models.PositiveIntegerField()),
                ('characters', models.PositiveBigIntegerField()),
                ('digest', models.CharField(db_index=True, max_length=64)),
                ('header', models.JSONField(default=dict)),
                ('seconds', models.FloatField(null=True)),
                ('removals', models.JSONField(default=list)),
                ('emptied_at', models.DateTimeField(blank=True, null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='traces', to='compliance.project')),
                ('upload', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='traces', to='traces.upload')),
            ],
        ),
        migrations.CreateModel(
            name='StepBundle',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first', models.PositiveIntegerField()),
                ('last', models.PositiveIntegerField()),
                ('data', models.BinaryField()),
                ('trace', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='bundles', to='traces.trace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('trace', 'last', 'first'), name='one_step_bundle')],
            },
        ),
        migrations.CreateModel(
            name='Step',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('turn', models.PositiveIntegerField()),
                ('kind', models.CharField(max_length=12)),
                ('origin', models.CharField(blank=True, max_length=12)),
                ('tool_kind', models.CharField(blank=True, max_length=12)),
                ('is_failure', models.BooleanField(default=False)),
                ('is_shown_blind', models.BooleanField()),
                ('label', models.TextField(blank=True)),
                ('blind_label', models.TextField(blank=True)),
                ('paths', models.JSONField(null=True)),
                ('trace', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='steps', to='traces.trace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('trace', 'number'), name='one_step_number')],
            },
        ),
        migrations.AddIndex(
            model_name='trace',
            index=models.Index(fields=['created_at', 'id'], name='traces_by_time'),
        ),
    ]
