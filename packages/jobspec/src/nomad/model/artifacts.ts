import type { Artifact } from '@roost/shared/task-files';
import { nonEmpty } from '../../optional.ts';
import type { Block } from './block.ts';
import { readTaskPath } from './task-paths.ts';

export function readArtifacts(task: Block): Artifact[] | undefined {
  return nonEmpty(task.blocks('Artifacts').map(readArtifact));
}

const unknownGetter = /^(hg::|(s3::|gcs::)?(s3|gs|gcs):\/\/)|[?&]aws_/;

function readArtifact(block: Block): Artifact {
  const artifact = {
    source: block.requiredText('GetterSource', 'Give the URL to fetch.'),
    destination: readTaskPath(block, 'RelativeDest'),
    mode: block.oneOf('GetterMode', ['any', 'file', 'dir']) ?? 'any',
    options: block.textMap('GetterOptions'),
    headers: block.textMap('GetterHeaders'),
    isInsecure: block.flag('GetterInsecure') ?? false,
    chowns: block.flag('Chown') ?? false,
  };
  if (unknownGetter.test(artifact.source) || Object.keys(artifact.options).some((name) => name.startsWith('aws_'))) {
    const instead = 'Give a git repository, or a public or presigned https:// URL.';
    block.unsupported('GetterSource', 'Mercurial, or signing in to S3 or GCS', instead);
  }
  block.finish();
  const fileName = artifact.mode === 'file' ? (artifact.source.split(/[?#]/, 1)[0]?.split('/').at(-1) ?? '') : '';
  return { ...artifact, destination: artifact.destination ?? `local/${fileName}` };
}
