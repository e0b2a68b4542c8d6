import { spawnSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import { roostVersion } from '@roost/shared/version';
import { imageContext } from './distribution/image-context.ts';
import { gather, ingredientOptions, runScript } from './distribution/ingredients.ts';

const options = {
  ...ingredientOptions,
  tag: { type: 'string', default: `roost:${roostVersion}` },
  'build-arg': { type: 'string', multiple: true },
  context: { type: 'string' },
} as const;

// Builds the container image, or with --context only its build context. docs/install.md has the flags.
await runScript(async (scratch) => {
  const { values } = parseArgs({ options });
  const { programFolder, node } = await gather(values, scratch);
  const context = await imageContext(programFolder, node);
  if (values.context) return writeFile(values.context, context);
  const platform = node.arch === process.arch ? [] : [`--platform=linux/${node.arch === 'x64' ? 'amd64' : node.arch}`];
  const buildArgs = (values['build-arg'] ?? []).map((each) => `--build-arg=${each}`);
  const { status, error } = spawnSync('docker', ['build', `--tag=${values.tag}`, ...platform, ...buildArgs, '-'], {
    input: context,
    stdio: ['pipe', 'inherit', 'inherit'],
  });
  if (status === 0) return;
  const problem = systemCodeOf(error) === 'ENOENT' ? 'docker is not on PATH' : 'docker build failed';
  throw new RoostError('unavailable', `Cannot build the image: ${problem}.`, {
    hint: 'For another engine, or another host: add "--context FILE", and there run "podman build -t roost - <FILE".',
  });
});
