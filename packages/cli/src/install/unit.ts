import type { Role } from '../config/config.ts';
import { refusedExitCode } from '../daemon/under-service.ts';
import { layoutOf, serverUser, signature } from './layout.ts';
import { commandLine, quoted } from './systemd-quoting.ts';

/** What a unit must let its daemon do. */
export interface Service {
  readonly role: Role;
  readonly command: readonly string[];
  readonly dataDir: string;
  /** Further paths that it reads, and that it writes. */
  readonly reads: readonly string[];
  readonly writes: readonly string[] | 'anywhere';
  readonly needsLowPorts: boolean;
  /** It starts the user's own commands on the host, and they would inherit any sandbox. */
  readonly runsCommands: boolean;
}

export function unitOf(service: Service): string {
  const { role, command, dataDir } = service;
  const lines = [
    signature,
    `# It replaces this file at each run, so keep your own changes in a drop-in: systemctl edit roost-${role}`,
    '[Unit]',
    `Description=Roost ${role}`,
    'Wants=network-online.target',
    `After=network-online.target${role === 'agent' ? ' docker.service' : ''}`,
    `RequiresMountsFor=${quoted(dataDir)}`,
    'StartLimitIntervalSec=0',
    '',
    '[Service]',
    'Type=exec',
    `ExecStart=${commandLine(command)}`,
    `EnvironmentFile=-${layoutOf(role).environmentFile}`,
    `Environment=ROOST_SERVICE=${service.runsCommands ? 'open' : 'confined'}`,
    `SyslogIdentifier=roost-${role}`,
    'Restart=always',
    'RestartSec=2',
    `RestartPreventExitStatus=${refusedExitCode}`,
    'LimitNOFILE=65536',
    ...(role === 'server' ? serverLines(service) : agentLines(service)),
    '',
    '[Install]',
    'WantedBy=multi-user.target',
  ];
  return `${lines.join('\n')}\n`;
}

/** There is no MemoryDenyWriteExecute, since V8 compiles to machine code, which it guards with @pkey's calls. */
const sandbox = [
  'NoNewPrivileges=yes',
  'LockPersonality=yes',
  'RestrictRealtime=yes',
  'ProtectKernelTunables=yes',
  'ProtectKernelModules=yes',
  'ProtectKernelLogs=yes',
  'ProtectControlGroups=yes',
  "# Netlink lists the host's addresses.",
  'RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK',
  'SystemCallArchitectures=native',
  'SystemCallFilter=@system-service @pkey',
  'SystemCallErrorNumber=EPERM',
];

function serverLines({ dataDir, reads, needsLowPorts }: Service): string[] {
  const uses = (folders: RegExp): boolean => [dataDir, ...reads].some((file) => folders.test(`${file}/`));
  const capabilities = needsLowPorts ? 'CAP_NET_BIND_SERVICE' : '';
  return [
    '# The server hands over the lead, and then stops its etcd itself.',
    'KillMode=mixed',
    `User=${serverUser}`,
    '# The folder may have been deleted, or root may have left files in it, as with --recover.',
    `ExecStartPre=-+${commandLine(['mkdir', '-p', '-m', '711', dataDir])}`,
    `ExecStartPre=-+${commandLine(['chown', '-R', `${serverUser}:`, `${dataDir}/.`])}`,
    '',
    ...sandbox,
    `CapabilityBoundingSet=${capabilities}`,
    `AmbientCapabilities=${capabilities}`,
    'ProtectSystem=strict',
    `ReadWritePaths=${quoted(dataDir)}`,
    `ProtectHome=${uses(/^\/(home|root|run\/user)\//) ? 'read-only' : 'yes'}`,
    `PrivateTmp=${uses(/^(\/var)?\/tmp\//) ? 'no' : 'yes'}`,
    'PrivateDevices=yes',
    'ProtectClock=yes',
    'ProtectHostname=yes',
    'ProtectProc=invisible',
    'RestrictNamespaces=yes',
    'RestrictSUIDSGID=yes',
    'RemoveIPC=yes',
  ];
}

function agentLines({ dataDir, writes, runsCommands }: Service): string[] {
  const always = [
    '# Tasks outlive the agent, and one that runs out of memory does not stop it.',
    'KillMode=process',
    'OOMPolicy=continue',
    'TasksMax=infinity',
    'User=root',
    '',
  ];
  if (runsCommands) return [...always, '# No sandbox: raw_exec tasks and host updates would inherit it.'];
  const writable = writes === 'anywhere' ? [] : [dataDir, ...writes].map((folder) => quoted(`-${folder}`));
  return [
    ...always,
    ...sandbox,
    "# For tasks' files and volumes, the firewall and port 53, and a look into a container's network.",
    'CapabilityBoundingSet=CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_FSETID CAP_MKNOD CAP_KILL',
    'CapabilityBoundingSet=CAP_NET_ADMIN CAP_NET_RAW CAP_NET_BIND_SERVICE CAP_SYS_ADMIN CAP_SYS_PTRACE',
    'RestrictNamespaces=net',
    ...(writes === 'anywhere' ? [] : ['ProtectSystem=full', `ReadWritePaths=${writable.join(' ')}`]),
  ];
}
