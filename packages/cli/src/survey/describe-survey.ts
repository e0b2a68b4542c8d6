import path from 'node:path';
import type { Need } from '@roost/jobspec/nomad/survey/needs';
import type { FileReport, Survey } from '@roost/jobspec/nomad/survey/survey';
import type { Notice } from '@roost/shared/errors';
import { counted } from '@roost/shared/words';
import { type Line, type Style, styled } from '../terminal/output.ts';
import type { PathSurvey } from './survey-paths.ts';

const verdicts: readonly (readonly [FileReport['verdict'], string, Style])[] = [
  ['runs', 'Runs', 'green'],
  ['runs-with-notices', 'Runs with notices', 'yellow'],
  ['needs-values', 'Needs values for its HCL variables, and was checked with stand-ins', 'yellow'],
  ['refused', 'Refused', 'red'],
  ['invalid', 'Invalid', 'red'],
];

const needTitles: Readonly<Record<Need['kind'], string>> = {
  namespace: 'Namespaces (roost namespace apply NAME)',
  datacenter: 'Datacenters (roost agent --datacenter NAME)',
  pool: "Node pools (node_pool in an agent's client block)",
  'host-volume': "Host volumes (host_volume in an agent's client block)",
  'host-network': "Host networks (host_network in an agent's client block)",
  'docker-network': 'Docker networks (docker network create NAME)',
  'node-meta': 'Node meta (roost agent --meta KEY=VALUE)',
  'node-attribute': 'A node with',
  consent: 'Agent consents (roost agent --allow NAME)',
  variable: 'Variables (roost var put PATH KEY=VALUE)',
  grant: "Grants, for variables outside the task's own paths",
  key: 'Consul keys (roost var import)',
  service: 'Services that templates look up and none of these jobs registers',
  'hcl-variable': 'HCL variables with no value (-var NAME=VALUE)',
};

const skipReasons = { 'no-job': 'with no job block', copy: 'in JSON beside an HCL file of the same name' };

/** `root` is left out of each file's name. */
export function describeSurvey(survey: PathSurvey, root: string | undefined): Line[] {
  const nameOf = (file: string): string => (root === undefined ? file : path.relative(root, file));
  const sections = verdicts.flatMap(([verdict, title, style]): Line[] => {
    const reports = survey.files.filter((report) => report.verdict === verdict);
    if (reports.length === 0) return [];
    const lines = reports.flatMap((report) => [`  ${nameOf(report.file)}`, ...describeFindings(report)]);
    return [styled(style, `${title} (${reports.length})`), ...lines, ''];
  });
  const skipped = Object.entries(skipReasons).flatMap(([reason, words]) => {
    const files = survey.skipped.filter((each) => each.reason === reason).map(({ file }) => nameOf(file));
    return files.length > 0 ? [`Left out: ${counted(files.length, 'file')} ${words} (${someOf(files)}).`] : [];
  });
  const unused = survey.unusedVariables.map((name) => `No file declares the variable "${name}".`);
  return [
    ...sections,
    ...describeNeeds(survey.needs, nameOf),
    ...skipped,
    ...unused,
    styled('bold', summarize(survey)),
  ];
}

export function describeNeeds(needs: Survey['needs'], nameOf?: (file: string) => string): Line[] {
  if (needs.length === 0) return [];
  const width = Math.min(40, Math.max(...needs.map(({ name }) => name.length)));
  const lines = needs.flatMap(({ kind, name, files }, index): Line[] => [
    ...(kind === needs[index - 1]?.kind ? [] : [`  ${needTitles[kind]}`]),
    [`    ${name.padEnd(width)}  `, styled('dim', nameOf ? someOf(files.map(nameOf)) : '')],
  ]);
  return [styled('bold', 'The cluster must provide'), ...lines, ''];
}

/** A substitute is told once for each file. */
function describeFindings({ file, lacks, mistakes, notices }: FileReport): Line[] {
  const describe = ({ message, place, hint }: Notice, index: number, all: readonly Notice[]): Line[] => {
    const where = place ? `${place.file === file ? 'line ' : `${place.file}:`}${place.line}: ` : '';
    const isLastWithHint = hint !== undefined && all.findLastIndex((other) => other.hint === hint) === index;
    return [`    ${where}${message}`, ...(isLastWithHint ? [styled('cyan', `      ${hint}`)] : [])];
  };
  const noticed = notices.map((notice) =>
    lacks.length + mistakes.length > 0 ? { ...notice, message: `(notice) ${notice.message}` } : notice,
  );
  return [...lacks, ...mistakes, ...noticed].flatMap(describe);
}

function someOf(files: readonly string[]): string {
  return files.length > 2 ? `${files[0]} and ${files.length - 1} more` : files.join(', ');
}

function summarize({ files }: Survey): string {
  const count = (verdict: FileReport['verdict']): number => files.filter((each) => each.verdict === verdict).length;
  const parts = [
    [count('runs'), 'ready'],
    [count('runs-with-notices'), 'ready with notices'],
    [count('needs-values'), 'in need of values'],
    [count('refused'), 'refused'],
    [count('invalid'), 'invalid'],
  ].filter(([number]) => number !== 0);
  return `${counted(files.length, 'job file')}: ${parts.map((part) => part.join(' ')).join(', ')}.`;
}
