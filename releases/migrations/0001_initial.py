import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('analytics', '0001_initial'),
        ('compliance', '0001_initial'),
        ('experts', '0001_initial'),
        ('qa', '0001_initial'),
        ('tasks', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Release',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.PositiveSmallIntegerField()),
                ('note', models.TextField(blank=True)),
                ('requested_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='signed')),
                ('needs_second_signer', models.BooleanField()),
                ('status', models.CharField(choices=[('waiting', 'Waiting for a second signature'), ('building', 'Building'), ('published', 'Published'), ('withdrawn', 'Withdrawn'), ('expired', 'Expired'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], max_length=10)),
                ('countersigned_at', models.DateTimeField(null=True)),
                ('build_attempt', models.PositiveSmallIntegerField(default=0)),
                ('task_count', models.PositiveIntegerField(verbose_name='tasks')),
                ('tasks_built', models.PositiveIntegerField(default=0)),
                ('ended_at', models.DateTimeField(null=True)),
                ('end_reason', models.TextField(blank=True)),
                ('countersigned_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('ended_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('gate_result', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='qa.gateresult')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='releases', to='compliance.project')),
                ('requested_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='signed by')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='releases', to='tasks.round')),
                ('supersedes', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='corrections', to='releases.release')),
            ],
        ),
        migrations.CreateModel(
            name='SigningKey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveSmallIntegerField(unique=True)),
                ('encrypted_private_key', models.TextField()),
                ('public_pem', models.TextField()),
                ('fingerprint', models.CharField(max_length=64)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Bundle',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('quarter', models.CharField(max_length=7)),
                ('contents', models.CharField(max_length=64)),
                ('file', models.FileField(blank=True, max_length=200, upload_to='')),
                ('size', models.PositiveBigIntegerField(default=0)),
                ('sha256', models.CharField(blank=True, max_length=64)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='Pseudonym',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(max_length=20, unique=True)),
                ('client', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.client')),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert')),
            ],
        ),
        migrations.CreateModel(
            name='ReleasedTask',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.TextField()),
                ('stack', models.CharField(max_length=100)),
                ('category', models.CharField(max_length=20)),
                ('difficulty', models.PositiveSmallIntegerField()),
                ('settled_by', models.CharField(max_length=12)),
                ('outcome', models.TextField()),
                ('change', models.CharField(blank=True, max_length=10)),
                ('parts', models.JSONField()),
                ('traces_digest', models.CharField(max_length=16)),
                ('release', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='releases.release')),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.task')),
            ],
        ),
        migrations.CreateModel(
            name='ReleasePolicy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('needs_second_signer', models.BooleanField(default=False, help_text='Releases that already wait are not affected.', verbose_name='a second manager signs each release')),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='release_policy', to='compliance.project')),
            ],
            options={
                'verbose_name_plural': 'release policies',
            },
        ),
        migrations.CreateModel(
            name='RoundRequest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, verbose_name='new version')),
                ('details', models.TextField(blank=True)),
                ('wanted_by', models.DateField(blank=True, null=True)),
                ('asked_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='asked')),
                ('status', models.CharField(choices=[('open', 'Waiting for an answer'), ('accepted', 'Accepted'), ('declined', 'Declined')], default='open', max_length=10)),
                ('answer', models.TextField(blank=True)),
                ('answered_at', models.DateTimeField(blank=True, null=True, verbose_name='answered')),
                ('answered_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('asked_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('replaces', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.arm', verbose_name='in place of')),
                ('round', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.round')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.study')),
            ],
        ),
        migrations.CreateModel(
            name='Archive',
            fields=[
                ('release', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='archive', serialize=False, to='releases.release')),
                ('name', models.CharField(max_length=200)),
                ('file', models.FileField(max_length=200, upload_to='')),
                ('size', models.PositiveBigIntegerField()),
                ('sha256', models.CharField(max_length=64)),
                ('manifest', models.JSONField()),
                ('published_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('key', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='releases.signingkey')),
                ('result', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='analytics.result')),
            ],
        ),
        migrations.AddConstraint(
            model_name='release',
            constraint=models.UniqueConstraint(condition=models.Q(('status__in', ['failed', 'cancelled']), _negated=True), fields=('round', 'version'), name='one_release_version'),
        ),
        migrations.AddConstraint(
            model_name='release',
            constraint=models.CheckConstraint(condition=models.Q(('countersigned_by', None), models.Q(('countersigned_by', models.F('requested_by')), _negated=True), _connector='OR'), name='two_signers_differ'),
        ),
        migrations.AddConstraint(
            model_name='release',
            constraint=models.CheckConstraint(condition=models.Q(('needs_second_signer', False), ('countersigned_by__isnull', False), ('status__in', ['waiting', 'cancelled']), _connector='OR'), name='second_signer_has_signed'),
        ),
        migrations.AddConstraint(
            model_name='release',
            constraint=models.CheckConstraint(condition=models.Q(('end_reason', ''), ('status', 'withdrawn'), _negated=True), name='withdrawal_has_reason'),
        ),
        migrations.AddConstraint(
            model_name='bundle',
            constraint=models.UniqueConstraint(fields=('project', 'quarter', 'contents'), name='one_bundle'),
        ),
        migrations.AddConstraint(
            model_name='pseudonym',
            constraint=models.UniqueConstraint(fields=('client', 'expert'), name='one_pseudonym'),
        ),
        migrations.AddConstraint(
            model_name='releasedtask',
            constraint=models.UniqueConstraint(fields=('release', 'task'), name='task_released_once'),
        ),
        migrations.AddConstraint(
            model_name='roundrequest',
            constraint=models.UniqueConstraint(condition=models.Q(('status', 'open')), fields=('study', 'name'), name='one_open_round_request', violation_error_message='A round on this version has already been asked for.'),
        ),
    ]
