import { isUtf8 } from 'node:buffer';
import type { JsonObject } from '@roost/shared/data';
import type {
  Artifact,
  CarriedFile,
  GroupVolume,
  Identity,
  Template,
  VariableFiles,
  VolumeMount,
} from '@roost/shared/task-files';
import { withoutUndefined } from '../../optional.ts';
import { defaultTokenFile } from './credentials.ts';
import { listOrNull, mapOrNull, nanoseconds } from './nomad-values.ts';

export function templateToNomad({ reaction, wait, ...template }: Template): JsonObject {
  return {
    SourcePath: template.sourcePath ?? '',
    DestPath: template.destination,
    EmbeddedTmpl: template.text ?? '',
    ChangeMode: reaction.mode,
    ChangeSignal: reaction.mode === 'signal' ? reaction.signal : '',
    ChangeScript:
      reaction.mode === 'script'
        ? {
            Command: reaction.command,
            Args: listOrNull(reaction.args, String),
            Timeout: nanoseconds(reaction.timeoutMs),
            FailOnError: reaction.failsOnError,
          }
        : null,
    Once: template.isOnce,
    Splay: nanoseconds(template.splayMs),
    Perms: octal(template.mode),
    Uid: template.uid ?? null,
    Gid: template.gid ?? null,
    LeftDelim: template.leftDelimiter,
    RightDelim: template.rightDelimiter,
    Envvars: template.isEnv,
    Wait: wait ? { Min: nanoseconds(wait.minMs), Max: nanoseconds(wait.maxMs) } : null,
    ErrMissingKey: template.failsOnMissingKey,
  };
}

export function carriedFileToNomad({ path, contentBase64, mode, uid, gid }: CarriedFile): JsonObject {
  return withoutUndefined({ Path: path, ...contentToNomad(contentBase64), Perms: octal(mode), Uid: uid, Gid: gid });
}

/** Text stays readable, unless a job file could not give back the same bytes. */
function contentToNomad(base64: string | undefined): JsonObject {
  if (base64 === undefined) return { Folder: true };
  const bytes = Buffer.from(base64, 'base64');
  const text = bytes.toString();
  return isUtf8(bytes) && !/[^\P{Cc}\t\r\n]/u.test(text) && text === text.normalize()
    ? { Data: text }
    : { DataBase64: base64 };
}

export function variableFilesToNomad(files: VariableFiles): JsonObject {
  return withoutUndefined({
    Variable: files.variable,
    Destination: files.folder,
    Perms: octal(files.mode),
    Uid: files.uid,
    Gid: files.gid,
    Optional: files.isOptional,
    Items: files.items?.map(({ key, path, mode }) => ({
      Key: key,
      Path: path,
      ...(mode !== undefined && { Perms: octal(mode) }),
    })),
  });
}

export function octal(mode: number): string {
  return mode.toString(8).padStart(4, '0');
}

export function artifactToNomad(artifact: Artifact): JsonObject {
  return {
    GetterSource: artifact.source,
    GetterOptions: mapOrNull(artifact.options),
    GetterHeaders: mapOrNull(artifact.headers),
    GetterMode: artifact.mode,
    GetterInsecure: artifact.isInsecure,
    RelativeDest: artifact.destination,
    Chown: artifact.chowns,
  };
}

export function identityToNomad({ isInEnv, file }: Identity): JsonObject {
  return {
    Name: 'default',
    Env: isInEnv,
    File: file !== undefined,
    Filepath: file === defaultTokenFile ? '' : (file ?? ''),
  };
}

export function volumeToNomad({ name, source, isReadOnly, isPerAllocation = false }: GroupVolume): JsonObject {
  return { Name: name, Type: 'host', Source: source, ReadOnly: isReadOnly, PerAlloc: isPerAllocation };
}

export function volumeMountToNomad(mount: VolumeMount): JsonObject {
  return {
    Volume: mount.volume,
    Destination: mount.target,
    ReadOnly: mount.isReadOnly,
    PropagationMode: mount.propagation ?? 'private',
    SELinuxLabel: mount.selinuxLabel ?? '',
  };
}
