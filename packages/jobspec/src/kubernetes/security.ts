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
    if (forbidsRoot) forbidsRootFields.unsupported('runAsNonRoot', 'checking the user of an image', instead);
    return undefined;
  }
  if (forbidsRoot && uid === 0) forbidsRootFields.invalid('runAsNonRoot', 'contradicts runAsUser 0, which is root.');
  return gid === undefined ? String(uid) : `${uid}:${gid}`;
}
