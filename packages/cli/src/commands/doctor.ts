import { RoostError } from '@roost/shared/errors';
import { counted } from '@roost/shared/words';
import { findTarget, serverFlags } from '../client/target.ts';
import { defineCommand, exitCodes } from '../command.ts';
import type { Config } from '../config/config.ts';
import { discoveryFlags } from '../daemon/discovery-flags.ts';
import { configFlag } from '../daemon/flags.ts';
import { allowFlag } from '../daemon/host-flags.ts';
import type { Section } from '../doctor/examine.ts';
import type { Finding } from '../doctor/finding.ts';
import { count, type FlagValues, repeated, text, toggle } from '../flags.ts';
import { type Line, print, printJson, styled } from '../terminal/output.ts';

const doctorFlags = {
  dataDir: text('folder', "the server's or the agent's, if it is not in the usual place"),
  config: configFlag,
  server: repeated(text('url', 'a server that this host is to join')),
  token: text('token', "with --server, the join token; else the API's"),
  bind: text('ip', 'the address that the server is to listen on'),
  port: count('port', 'its port', 65_535),
  ...discoveryFlags,
  allow: allowFlag,
  address: serverFlags.address,
  caCert: serverFlags.caCert,
  json: toggle('print the findings as JSON'),
  noColor: serverFlags.noColor,
};

export const command = defineCommand({
  summary: 'Check Docker, the clock, the disk, ports, certificates and the path to the servers',
  details: 'It changes nothing, and says how to fix what it finds. It exits with 1 for a problem, and 0 for warnings.',
  args: '[server|agent]',
  flags: doctorFlags,
  examples: [
    'roost doctor',
    'roost doctor agent --server https://192.168.1.10:4646 --token roost1.…',
    'roost doctor server --config /etc/roost.d',
  ],
  async run(flags, role?: string): Promise<number> {
    if (role !== undefined && role !== 'server' && role !== 'agent') {
      throw new RoostError('invalid', `"roost doctor" checks a server or an agent, not ${JSON.stringify(role)}.`, {
        hint: 'Leave the word out to check whatever runs here.',
      });
    }
    const { examine } = await import('../doctor/examine.ts');
    const { env } = process;
    const isClient = !flags.server && Boolean(flags.address || env.ROOST_ADDR || env.NOMAD_ADDR);
    const target = isClient ? await findTarget(flags, env) : undefined;
    const sections = await examine({ role, configPaths: flags.config, given: configOf(flags, isClient) }, target, env);
    const findings = sections.flatMap(({ topic, findings }) => findings.map((finding) => ({ topic, ...finding })));
    if (flags.json) {
      printJson(
        findings.map((each) => ({ Topic: each.topic, Level: each.level, Message: each.message, Fix: fixOf(each) })),
      );
    } else print([...sections.flatMap(sectionLines), '', verdictOf(findings)]);
    return findings.some(({ level }) => level === 'problem') ? exitCodes.failed : exitCodes.ok;
  },
});

function configOf(flags: FlagValues<typeof doctorFlags>, isClient: boolean): Config {
  const { dataDir, bind, port, dns, consulApi, server: servers, allow: consents } = flags;
  const joinToken = (isClient ? undefined : flags.token) ?? (process.env.ROOST_JOIN_TOKEN || undefined);
  const given: Config = { dataDir, bind, port, dns, consulApi, servers, consents, joinToken };
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
}

const styles = { ok: 'green', skipped: 'dim', warning: 'yellow', problem: 'red' } as const;

function sectionLines({ topic, findings }: Section): Line[] {
  const linesOf = (finding: Finding): Line[] => [
    ['  ', styled(styles[finding.level], finding.level.padEnd(9)), finding.message],
    ...(fixOf(finding) ? [`${' '.repeat(11)}Fix: ${fixOf(finding)}`] : []),
  ];
  return [styled('bold', topic), ...findings.flatMap(linesOf)];
}

function fixOf(finding: Finding): string {
  return 'fix' in finding ? finding.fix : '';
}

function verdictOf(findings: readonly Finding[]): string {
  const tally = (level: string): string => counted(findings.filter((each) => each.level === level).length, level);
  return `${tally('problem')}, ${tally('warning')}.`;
}
