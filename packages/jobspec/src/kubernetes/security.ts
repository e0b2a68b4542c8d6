import type { DockerConfig } from '@roost/shared/driver-config';
import { nonEmpty } from '../optional.ts';
import type { Fields } from './fields.ts';

/** The part of a securityContext that a pod hands down to its containers. */
export interface Identity {
  readonly uid: number | undefined;
  readonly gid: number | undefined;
  readonly forbidsRoot: boolean | undefined;
  /** Where each was set. */
  readonly gidFields: Fields;
  readonly forbidsRootFields: Fields;
}

export function readIdentity(context: Fields, inherited?: Identity): Identity {
  const gid = context.integer('runAsGroup', 0);
  const forbidsRoot = context.flag('runAsNonRoot');
  return {
    uid: context.integer('runAsUser', 0) ?? inherited?.uid,
    gid: gid ?? inherited?.gid,
    forbidsRoot: forbidsRoot ?? inherited?.forbidsRoot,
    gidFields: gid === undefined && inherited ? inherited.gidFields : context,
    forbidsRootFields: forbidsRoot === undefined && inherited ? inherited.forbidsRootFields : context,
  };
}

/** As Docker writes it. Nothing leaves the choice to the image. */
export function userFor({ uid, gid, forbidsRoot, gidFields, forbidsRootFields }: Identity): string | undefined {
  if (uid === undefined) {
    const instead = "Add runAsUser, with the id of the image's user.";
    if (gid !== undefined) gidFields.unsupported('runAsGroup', 'a group without a user', instead);
    if (forbidsRoot) forbidsRootFields.ignore('runAsNonRoot', "the image's own user is not checked. Add runAsUser");
    return undefined;
  }
  if (forbidsRoot && uid === 0) forbidsRootFields.invalid('runAsNonRoot', 'contradicts runAsUser 0, which is root.');
  return gid === undefined ? String(uid) : `${uid}:${gid}`;
}

/** The rest of what a pod's securityContext hands down. */
export interface Confinement {
  readonly fsGroup: number | undefined;
  readonly profiles: Profiles;
  readonly config: Pick<DockerConfig, 'groupAdd' | 'sysctls'>;
}

/** Whether each is switched off, where the context says. */
type Profiles = Readonly<Record<'seccomp' | 'apparmor', boolean | undefined>>;

export function readConfinement(context: Fields): Confinement {
  const fsGroup = context.integer('fsGroup', 0);
  const groups = new Set([...(fsGroup === undefined ? [] : [fsGroup]), ...context.integers('supplementalGroups')]);
  const sysctls = context.children('sysctls').map((each) => [each.requiredText('name'), each.requiredText('value')]);
  return {
    fsGroup,
    profiles: readProfiles(context),
    config: {
      groupAdd: nonEmpty([...groups].map(String)),
      sysctls: sysctls.length > 0 ? Object.fromEntries(sysctls) : undefined,
    },
  };
}

export function readPowers(context: Fields, pod: Confinement): Partial<DockerConfig> {
  const own = readProfiles(context);
  const unconfined = (['seccomp', 'apparmor'] as const).filter((name) => own[name] ?? pod.profiles[name]);
  const capabilities = context.child('capabilities');
  return {
    ...pod.config,
    privileged: context.flag('privileged') || undefined,
    hasReadOnlyRoot: context.flag('readOnlyRootFilesystem') || undefined,
    capAdd: readCapabilities(capabilities, 'add'),
    capDrop: readCapabilities(capabilities, 'drop'),
    securityOptions: nonEmpty([
      ...(context.flag('allowPrivilegeEscalation') === false ? ['no-new-privileges'] : []),
      ...unconfined.map((name) => `${name}=unconfined`),
    ]),
  };
}

function readCapabilities(capabilities: Fields, key: string): string[] | undefined {
  const names = capabilities.texts(key);
  if (!names.every((name) => /^\w+$/.test(name))) capabilities.invalid(key, 'must list names such as NET_ADMIN.');
  return nonEmpty(names.map((name) => name.toLowerCase()));
}

function readProfiles(context: Fields): Profiles {
  const isOff = (key: string): boolean | undefined => {
    const profile = context.child(key);
    const type = profile.oneOf('type', ['RuntimeDefault', 'Unconfined', 'Localhost']);
    profile.take('localhostProfile');
    if (type === 'Localhost') profile.unsupported('type', "profiles of the host's", 'Use RuntimeDefault.');
    return type && type === 'Unconfined';
  };
  return { seccomp: isOff('seccompProfile'), apparmor: isOff('appArmorProfile') };
}
