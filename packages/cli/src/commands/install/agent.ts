import { installCommand } from '../../install/install-command.ts';
import { agentFlags } from '../agent.ts';

const { token: _, ...flags } = agentFlags;

export const command = installCommand({
  role: 'agent',
  summary: 'Run an agent as a systemd service, now and at each boot',
  flags,
  tokenHelp: 'the join token (ROOST_JOIN_TOKEN)',
  examples: [
    'roost install agent --server https://192.168.1.10:4646 --token roost1.…',
    'roost install agent --allow raw_exec',
  ],
  loadDaemon: async () => (await import('../../install/agent-daemon.ts')).agentDaemon,
});
