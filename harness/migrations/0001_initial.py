import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('tasks', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='ArmAgent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('command', models.TextField(help_text='Runs in the workspace, without a shell. It may hold {prompt}, {prompt_file}, {trace} and {workspace}. The prompt is on standard input too.', max_length=20000)),
                ('network', models.BooleanField(default=False, help_text='Needed to reach a model. The agent can then reach whatever the worker can.', verbose_name='may use the network')),
                ('variables', models.JSONField(blank=True, default=list, help_text='The names of the variables that it gets.')),
                ('arm', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='agent', to='tasks.arm')),
            ],
            options={
                'verbose_name': 'agent',
            },
        ),
    ]
