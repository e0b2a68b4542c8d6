import { RoostError } from '../../errors.ts';
import { absentFunctions } from '../absent-functions.ts';
import type { Library, TemplateFunction } from '../context.ts';
import { Fault } from '../template-error.ts';
import { builtins } from './builtins.ts';
import { catalogFunctions } from './catalog.ts';
import { any, fixed, text, variadic } from './define.ts';
import { encodingFunctions } from './encodings.ts';
import { mapFunctions } from './maps.ts';
import { numberFunctions } from './numbers.ts';
import { regexFunctions } from './regex.ts';
import { sockaddr } from './sockaddr.ts';
import { sprigCollections } from './sprig-collections.ts';
import { sprigStrings } from './sprig-strings.ts';
import { stringFunctions } from './strings.ts';
import { timeFunctions } from './time.ts';
import { variableFunctions } from './variables.ts';

const env = fixed([text], (name, { sources }) => sources.env(name) ?? '');

const sprig = Object.entries({ ...sprigStrings, ...sprigCollections, env }).map(([name, run]) => [
  `sprig_${name}`,
  run,
]);

const refusals = [...absentFunctions].map(([name, { needs, hint }]): [string, TemplateFunction] => [
  name,
  () => {
    throw new RoostError('unsupported', `it needs ${needs}, which Roost does not offer`, { hint });
  },
]);

/** Every function that a template can name. */
export const library: Library = {
  ...builtins,
  ...catalogFunctions,
  ...variableFunctions,
  ...stringFunctions,
  ...regexFunctions,
  ...numberFunctions,
  ...mapFunctions,
  ...encodingFunctions,
  ...timeFunctions,
  ...Object.fromEntries([...sprig, ...refusals]),
  sockaddr,
  env,
  envOrDefault: fixed([text, text], (name, fallback, { sources }) => sources.env(name) ?? fallback),
  mustEnv: fixed([text], (name, { sources }) => {
    const value = sources.env(name);
    if (!value) throw new Fault(`the environment variable ${name} is empty or not set`);
    return value;
  }),
  file: fixed([text], (path, context) => {
    const content = path === '' ? '' : context.sources.file(path);
    if (content === undefined) context.waitFor(`the file "${path}"`);
    return content ?? '';
  }),
  executeTemplate: variadic([text], any, (name, [dot = null], context) => context.renderDefined(name, dot)),
};
