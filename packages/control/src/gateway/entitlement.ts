import type { AllocationReport, ServiceReport } from '@roost/shared/allocation';
import type { Group } from '@roost/shared/job';
import { matchesGlob } from '../glob.ts';
import type { State } from '../state/state.ts';

/**
 * Reports without what would reach past the allocation: a service or a tag that its job does not declare would draw
 * another job's traffic, and a digest is pinned for every group of the version.
 */
export function withinEntitlement(state: State, reports: readonly AllocationReport[]): AllocationReport[] {
  return reports.map((report) => {
    const allocation = state.table('allocations').get(report.id);
    const group = allocation && state.groupOf(allocation);
    const images = (group?.tasks ?? []).flatMap(({ config }) => (config.driver === 'docker' ? config.image : []));
    const digests = Object.entries(report.digests).filter(([image]) => isAmong(images, image));
    const services = report.services?.flatMap((service) => (group ? asDeclared(group, service) : []));
    return { ...report, digests: group ? Object.fromEntries(digests) : report.digests, ...(services && { services }) };
  });
}

function asDeclared(group: Group, service: ServiceReport): ServiceReport[] {
  const blocks = [group, ...group.tasks]
    .flatMap(({ services }) => services)
    .filter(({ name }) => isAmong([name], service.name));
  if (blocks.length === 0) return [];
  const written = blocks.flatMap(({ tags = [], canaryTags = [] }) => [...tags, ...canaryTags]);
  const declared = (tags: readonly string[]): string[] => tags.filter((tag) => isAmong(written, tag));
  const { tags, canaryTags } = service;
  return [{ ...service, tags: declared(tags), ...(canaryTags && { canaryTags: declared(canaryTags) }) }];
}

/** Only the node knows what a `${…}` comes to. */
function isAmong(written: readonly string[], text: string): boolean {
  if (written.includes(text)) return true;
  return written.some((each) => each.includes('${') && matchesGlob(each.replace(/\$\{[^${}]+\}/g, '*'), text));
}
