import { installCommand } from '../../install/install-command.ts';
import { serverFlags } from '../server.ts';

// In a unit, --recover would act again at every start.
const { token: _token, recover: _recover, ...flags } = serverFlags;

export const command = installCommand({
  role: 'server',
  summary: 'Run a server as a systemd service, now and at each boot',
  flags,
  tokenHelp: 'the server token of the cluster to join (ROOST_SERVER_TOKEN)',
  examples: ['roost install server', 'roost install server --join https://192.168.1.10:4646 --token TOKEN'],
  loadDaemon: async () => (await import('../../install/server-daemon.ts')).serverDaemon,
});
