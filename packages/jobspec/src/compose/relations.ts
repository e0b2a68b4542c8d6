import type { Dependency } from '@roost/shared/job';
import { compareText } from '@roost/shared/text-order';
import { limits as jobLimits } from '../nomad/model/limits.ts';
import { quote } from '../quote.ts';
import type { Project } from './project.ts';
import type { Section } from './section.ts';

/** What a service's neighbours need to know of it. */
export interface Member {
  readonly name: string;
  readonly section: Section;
  readonly mode: 'replicated' | 'replicated-job' | 'global';
  readonly replicas: number;
  readonly needs: readonly Need[];
}

/** One service's reference to another. */
export interface Need extends Dependency {
  readonly key: 'depends_on' | 'links' | 'volumes_from' | (typeof sharingKeys)[number];
  /** What follows the name: a link's alias, or `ro`. */
  readonly option?: string;
}

/** These may say `service:NAME`, to share that container's namespace. */
const sharingKeys = ['network_mode', 'pid', 'ipc'] as const;

export function isSharing({ key }: Need): boolean {
  return sharingKeys.some((each) => each === key);
}

/** The services, each after those that it refers to. */
export function readMembers(services: Section, project: Project): Member[] {
  const members = new Map(services.keys().map((name) => [name, readMember(services.child(name), name)]));
  const ordered = new Map<string, Member>();
  const visit = (member: Member, trail: readonly string[]): void => {
    if (ordered.has(member.name)) return;
    const needs = member.needs.filter((need) => {
      const other = find(need, member, members, project);
      if (!other) return false;
      if (trail.includes(other.name)) {
        const circle = [...trail.slice(trail.indexOf(other.name)), other.name].map(quote).join(' → ');
        return member.section.invalid(need.key, `leads in a circle: ${circle}.`, 'Remove one of these dependencies.');
      }
      visit(other, [...trail, other.name]);
      return true;
    });
    ordered.set(member.name, { ...member, needs });
  };
  for (const member of members.values()) visit(member, [member.name]);
  return [...ordered.values()];
}

function find(
  need: Need,
  { section }: Member,
  members: ReadonlyMap<string, Member>,
  project: Project,
): Member | undefined {
  if (!project.inactiveServices.has(need.group)) return section.resolve(need.key, need.group, 'service', members);
  if (need.isOptional) return undefined;
  return section.invalid(
    need.key,
    `needs ${quote(need.group)}, whose profile is not chosen.`,
    'Add it with --profile.',
  );
}

function readMember(section: Section, name: string): Member {
  if (!/^\w[\w.-]{0,62}$/.test(name)) section.invalid('', 'needs a name of up to 63 letters, digits and "_.-".');
  const deploy = section.child('deploy');
  const mode = deploy.oneOf('mode', ['replicated', 'replicated-job', 'global']) ?? 'replicated';
  const [replicas, scale] = [
    deploy.integer('replicas', 0, jobLimits.count),
    section.integer('scale', 0, jobLimits.count),
  ];
  if ((replicas ?? scale) !== (scale ?? replicas)) section.invalid('scale', 'differs from deploy.replicas.');
  if (mode === 'global') deploy.ignore(['replicas'], 'a global service runs once on each node');
  if (deploy.oneOf('endpoint_mode', ['vip', 'dnsrr']) === 'vip') {
    deploy.ignore(['endpoint_mode'], "a service's name gives the addresses of its containers");
  }
  section.take('profiles');
  return { name, section, mode, replicas: mode === 'global' ? 1 : (replicas ?? scale ?? 1), needs: readNeeds(section) };
}

const conditions = {
  service_started: 'started',
  service_healthy: 'healthy',
  service_completed_successfully: 'completed',
} as const;

function readNeeds(service: Section): Need[] {
  const dependsOn = service.child('depends_on');
  const stated = dependsOn.keys().map((group): Need => {
    const entry = dependsOn.child(group);
    const condition = entry.oneOf('condition', [
      'service_started',
      'service_healthy',
      'service_completed_successfully',
    ]);
    if (entry.flag('restart')) entry.ignore(['restart'], 'changing one service replaces only that one');
    const isOptional = entry.flag('required') === false;
    return { key: 'depends_on', group, condition: conditions[condition ?? 'service_started'], isOptional };
  });
  const implied = (key: Need['key'], text: string): Need => {
    const [group = '', option] = text.split(':');
    return { key, group, option, condition: 'started', isOptional: false };
  };
  const lenders = service.texts('volumes_from').flatMap((text) => {
    if (!text.startsWith('container:')) return implied('volumes_from', text.replace(/^service:/, ''));
    return service.unsupported('volumes_from', 'it names a container', 'Mount its volumes as external ones.') ?? [];
  });
  const shared = sharingKeys.flatMap((key) => {
    const text = service.text(key);
    return text?.startsWith('service:') ? implied(key, text.slice('service:'.length)) : [];
  });
  return [...stated, ...service.texts('links').map((text) => implied('links', text)), ...lenders, ...shared];
}

/** A start order holds between the groups of one job, and a global service is a job of its own. */
export function startOrderOf(member: Member, members: readonly Member[]): Dependency[] {
  const order = new Map<string, Dependency>();
  for (const { key, group, condition, isOptional } of member.needs) {
    const other = members.find(({ name }) => name === group);
    if (order.has(group) || !other?.replicas) continue;
    if (member.mode !== 'global' && other.mode !== 'global') order.set(group, { group, condition, isOptional });
    else member.section.notice(key, `does not wait for ${quote(group)}: a global service starts by itself.`);
  }
  return [...order.values()].sort((a, b) => compareText(a.group, b.group));
}
