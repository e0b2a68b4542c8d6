import { apiReference } from './api-reference.ts';
import { cliReference } from './cli-reference.ts';
import { describeApi } from './endpoints.ts';
import { openApiDocument } from './openapi.ts';

/** The files under docs/ that are made from the code, by name. */
export async function generatePages(): Promise<Map<string, string>> {
  const api = describeApi();
  return new Map([
    ['cli-reference.md', await cliReference()],
    ['api-reference.md', apiReference(api)],
    ['openapi.yaml', openApiDocument(api)],
  ]);
}
