import { type Backing, type Claim, withBackings } from '@roost/shared/claim';
import { isMetBy, type Requirement } from '@roost/shared/selector';
import { compareText } from '@roost/shared/text-order';
import type { Resource } from '../bundle.ts';
import { withoutUndefined } from '../optional.ts';
import type { Fields } from './fields.ts';
import type { Manifest } from './manifest.ts';
import { dnsName, type Labels, readOptionalName } from './names.ts';
import { readNodeConstraints } from './placement.ts';
import { readQuantity } from './resources.ts';
import { readSelector } from './selector.ts';
import { scalarOf } from './tree.ts';
import { claimRules, persistentVolumeRules } from './unused-fields.ts';
import { readHostPath, readNfs } from './volumes.ts';

interface Offer {
  readonly fields: Fields;
  readonly backing: Backing;
  readonly labels: Labels;
  readonly storageClass: string;
  /** NAMESPACE/NAME of the claim that it is set aside for. The namespace may be empty. */
  readonly reservedFor: string | undefined;
}

interface Wish {
  readonly fields: Fields;
  readonly claim: Claim;
  readonly volumeName: string | undefined;
  readonly storageClass: string;
  readonly requirements: readonly Requirement[];
}

/** The PersistentVolumes and claims of one set of files. A volume is never stored, but as part of its claim. */
export interface Storage {
  readonly offers: Offer[];
  readonly wishes: Wish[];
}

export function readClaim({ fields, described, storage }: Manifest): Resource {
  const spec = fields.requiredChild('spec', claimRules);
  const claim = withoutUndefined({ namespace: described.namespace, name: described.name, size: readClaimSize(spec) });
  storage.wishes.push({
    fields: spec,
    claim,
    volumeName: readOptionalName(spec, 'volumeName', dnsName),
    storageClass: spec.text('storageClassName') ?? '',
    requirements: readSelector(spec.child('selector')),
  });
  return { ...described, type: 'claim', claim };
}

/** Any number of a node's pods may use a claim, and it may fill the disk. */
export function readClaimSize(spec: Fields): string | undefined {
  spec.texts('accessModes');
  const resources = spec.child('resources');
  if (resources.has('limits')) resources.skip('limits', 'sizes of claims');
  const requests = resources.child('requests');
  if (readQuantity(requests, 'storage') === undefined) return undefined;
  requests.skip('storage', 'sizes of claims');
  return String(scalarOf(requests.take('storage')));
}

export function readPersistentVolume(fields: Fields, name: string, labels: Labels, storage: Storage): void {
  const spec = fields.child('spec', persistentVolumeRules);
  const mount = readSource(spec);
  const constraints = readNodeConstraints(spec.child('nodeAffinity').child('required'));
  const reference = spec.child('claimRef');
  for (const key of ['apiVersion', 'kind', 'uid', 'resourceVersion']) reference.take(key);
  const claimName = reference.text('name');
  const reservedFor = `${reference.text('namespace') ?? ''}/${claimName}`;
  const storageClass = spec.text('storageClassName') ?? '';
  if (!mount) return;
  const backing = { name, mount, constraints };
  storage.offers.push({ fields, backing, labels, storageClass, reservedFor: claimName && reservedFor });
}

function readSource(spec: Fields): Backing['mount'] | undefined {
  const mountOptions = spec.texts('mountOptions');
  if (spec.has('nfs')) return readNfs(spec.child('nfs'), 'path', mountOptions);
  if (spec.has('hostPath')) return readHostPath(spec.child('hostPath'));
  if (spec.has('local')) {
    const { creates: _, ...mount } = readHostPath(spec.child('local'));
    return mount;
  }
  const instead = 'Use hostPath, local or nfs. Or remove it, and its claim is a new volume on one node.';
  const key = ['csi', 'iscsi', 'cephfs', 'rbd', 'glusterfs', 'fc'].find((each) => spec.has(each)) ?? '';
  return spec.unsupported(key, 'this kind of storage', instead);
}

/** Gives each claim its PersistentVolume, and each pod the mounts that follow from that. */
export function bindClaims(resources: readonly Resource[], { offers, wishes }: Storage): Resource[] {
  const free = new Set(offers);
  const bound = new Map<Claim, Claim>();
  // Those that name each other go first, so that no other claim takes their volume.
  for (const fits of [isNamed, isAlike]) {
    for (const wish of wishes.filter(({ claim }) => !bound.has(claim))) {
      const offer = [...free].find((each) => fits(wish, each));
      if (offer && free.delete(offer)) bound.set(wish.claim, { ...wish.claim, backing: offer.backing });
    }
  }
  for (const { fields } of free) {
    const hint = 'Apply it together with its PersistentVolumeClaim, and name it there as spec.volumeName.';
    fields.report('invalid', 'kind', 'no claim in these files takes it.', hint);
  }
  for (const { fields, volumeName, storageClass, requirements } of wishes.filter(({ claim }) => !bound.has(claim))) {
    if (storageClass) fields.skip('storageClassName');
    if (!volumeName && requirements.length === 0) continue;
    const outcome = 'Unless it was bound by an earlier apply, the claim is a volume of its own, empty at first.';
    fields.notice(volumeName ? 'volumeName' : 'selector', `finds no PersistentVolume in these files. ${outcome}`);
  }
  return resources.map((resource) => {
    if (resource.type === 'claim') return { ...resource, claim: bound.get(resource.claim) ?? resource.claim };
    return resource.type === 'job' ? { ...resource, job: withBackings(resource.job, inOrder(bound)) } : resource;
  });
}

/** The order in which the server binds them, so that a job is the same wherever that was done. */
function inOrder(bound: ReadonlyMap<Claim, Claim>): Claim[] {
  return [...bound.values()].sort((a, b) => compareText(a.name, b.name));
}

function isNamed({ claim, volumeName }: Wish, { backing, reservedFor }: Offer): boolean {
  if (volumeName) return volumeName === backing.name;
  return reservedFor === `${claim.namespace}/${claim.name}` || reservedFor === `/${claim.name}`;
}

function isAlike(wish: Wish, { labels, storageClass, reservedFor }: Offer): boolean {
  const isOpen = !wish.volumeName && !reservedFor && wish.storageClass === storageClass;
  return isOpen && wish.requirements.every((requirement) => isMetBy(labels, requirement));
}
