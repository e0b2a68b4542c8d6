import { expect, test } from 'vitest';
import { parseNamedResources, parseResourceNames } from './resource-name.ts';

test.each([
  ['deployment/web', 'Deployment web'],
  ['deployments. web api', 'Deployment web, Deployment api'],
  ['deployment.apps/web svc/web', 'Deployment web, Service web'],
  ['deployments.v1.apps web', 'Deployment web'],
  ['deploy,ds,cm', 'Deployment, DaemonSet, ConfigMap'],
  ['secret service', 'Secret service'],
  ['web', 'Job web'],
  ['backup/periodic-1', 'Job backup/periodic-1'],
  ['job/backup/periodic-1', 'Job backup/periodic-1'],
])('"%s" names %s', (line, expected) => {
  const resources = parseResourceNames(line.split(' '));
  expect(resources.map(({ kind, name }) => (name ? `${kind} ${name}` : kind)).join(', ')).toBe(expected);
});

test.each(['deployment', 'deployment/'])('"%s" lacks a name', (word) => {
  expect(() => parseNamedResources([word])).toThrow('Name the deployment');
});
