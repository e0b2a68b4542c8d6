import type { JsonObject } from '@roost/shared/data';
import type { Artifact, GroupVolume, Identity, Template, VolumeMount } from '@roost/shared/task-files';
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
    Perms: template.mode.toString(8).padStart(4, '0'),
    Uid: template.uid ?? null,
    Gid: template.gid ?? null,
    LeftDelim: template.leftDelimiter,
    RightDelim: template.rightDelimiter,
    Envvars: template.isEnv,
    Wait: wait ? { Min: nanoseconds(wait.minMs), Max: nanoseconds(wait.maxMs) } : null,
    ErrMissingKey: template.failsOnMissingKey,
  };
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
