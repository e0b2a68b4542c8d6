import type { Identity } from '@roost/shared/task-files';
import { withoutUndefined } from '../../optional.ts';
import type { Block } from './block.ts';
import { isList, isObject, isTooDeep } from './json-values.ts';
import { readTaskPath } from './task-paths.ts';
import { identityRules, kept, refused, useVariables } from './unused-fields.ts';

export const defaultTokenFile = 'secrets/nomad_token';

/** Nomad's server gives every task an identity block, which asks for nothing until it has env or file. */
export function readIdentity(task: Block): Identity | undefined {
  const block = task.block('Identity');
  const isInEnv = block.flag('Env') ?? false;
  const file = block.flag('File') ? (readTaskPath(block, 'Filepath') ?? defaultTokenFile) : undefined;
  block.finish(identityRules);
  judgeNamedIdentities(task);
  return isInEnv || file !== undefined ? withoutUndefined({ isInEnv, file }) : undefined;
}

function judgeNamedIdentities(task: Block): void {
  const identities = task.peek('Identities');
  const isHandedToTask = isList(identities) && identities.some((each) => isObject(each) && (each.Env || each.File));
  const rule = isHandedToTask
    ? refused('a signed token for another system', `Remove its name for a token to Roost's own API. ${useVariables}`)
    : kept('Roost signs no tokens for Consul or Vault');
  task.applyRule('Identities', rule);
}

/** A job's vault block reaches all its tasks, and many never use the token. */
export function judgeVault(task: Block): void {
  const isUsed = ['Config', 'Env', 'Templates', 'Artifacts'].some((key) => {
    const value = task.peek(key);
    return !isTooDeep(value) && vaultUse.test(JSON.stringify(value ?? null));
  });
  const rule = isUsed
    ? refused('secrets from Vault', useVariables)
    : kept('nothing in the task mentions Vault, and it gets no VAULT_TOKEN');
  task.applyRule('Vault', rule);
}

const vaultUse = /(?<![a-z])vault(?![a-z])|\b(secrets?|pkiCert) +(\\["`]|[`($])/i;
