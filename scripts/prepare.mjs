// npm's "prepare" step: builds the bundle. It is plain JavaScript because it may run before anything is installed.
//
// For `npm install -g GIT_URL`, npm clones into its cache and runs `npm install` there to get the build tools. That
// inner npm inherits -g, so it installs no tools and instead links the global package's folder to the clone. The
// outer npm then unpacks through that link and deletes the clone. This step runs in both, and mends each fault.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import path from 'node:path';

const { env } = process;
const here = realpathSync('.');
const isNpmsClone = /[\\/]_cacache[\\/]tmp[\\/]git-clone[^\\/]*$/.test(here);
const isInnerNpm = isNpmsClone && env._PACOTE_NO_PREPARE_ !== undefined;

// The outer npm runs this again in a moment, and one build is enough.
if (!isInnerNpm) {
  if (isNpmsClone) undoGlobalLink();
  if (!existsSync('node_modules/tsx')) installTools();
  execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { stdio: 'inherit' });
}

/** @returns {void} */
function undoGlobalLink() {
  const { name } = JSON.parse(readFileSync('package.json', 'utf8'));
  const folder = path.join(env.npm_config_global_prefix ?? '/', 'lib', 'node_modules', name);
  if (!existsSync(folder) || realpathSync(folder) !== here) return;
  unlinkSync(folder);
  mkdirSync(folder);
}

/** @returns {void} */
function installTools() {
  const local = ['--global=false', '--location=project', `--prefix=${here}`, '--dry-run=false'];
  const args = ['ci', ...local, '--include=dev', '--include=optional', '--ignore-scripts', '--no-audit'];
  // On stderr, since `npm pack` answers on stdout.
  execFileSync('npm', args, { stdio: ['ignore', 2, 2] });
}
