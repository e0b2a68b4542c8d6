import type { Task } from '@roost/shared/job';
import { expect, test } from 'vitest';
import { assignment, piNode, shellTask, task } from '../testing/assignments.ts';
import { diskFolders } from './folders.ts';
import { planAllocation } from './plan.ts';

const id = '3f2a91c0-0000-4000-8000-000000000000';

function planOf(subject: Task) {
  const ports = [{ label: 'web-ui', hostPort: 20_001, to: 80 }];
  const placed = assignment({ id, ports, tasks: [subject], meta: { tier: 'group', place: '${meta.rack}' } });
  const job = { ...placed.job, parentId: 'report', payloadBase64: 'aGk=' };
  const placement = { assignment: { ...placed, job }, node: piNode, searchPath: '/bin' };
  return planAllocation(placement, diskFolders('/data')).tasks.get(subject.name);
}

test("a container gets Nomad's environment", () => {
  expect(planOf(task({ meta: { tier: 'task' } }))?.launch.env).toMatchObject({
    NOMAD_ALLOC_NAME: 'dns.server[0]',
    NOMAD_SHORT_ALLOC_ID: '3f2a91c0',
    NOMAD_JOB_PARENT_ID: 'report',
    NOMAD_TASK_DIR: '/local',
    NOMAD_MEMORY_LIMIT: '300',
    NOMAD_PORT_web_ui: '80',
    NOMAD_HOST_PORT_web_ui: '20001',
    NOMAD_ADDR_web_ui: '127.0.0.1:20001',
    NOMAD_META_tier: 'task',
    NOMAD_META_PLACE: 'r2',
  });
});

test('a process gets paths on the host, and can extend its PATH', () => {
  expect(planOf(shellTask('', { env: { PATH: '${NOMAD_TASK_DIR}:${PATH}' } }))?.launch.env).toMatchObject({
    NOMAD_ALLOC_DIR: `/data/${id}/alloc`,
    PATH: `/data/${id}/main/local:/bin`,
  });
});

test.each([
  ['${node.unique.name}/${attr.cpu.arch}/${meta.rack}', 'pi-1/arm64/r2'],
  ['${NOMAD_PORT_web-ui} ${NOMAD_META_place}', '80 r2'],
  ['${URL} ${env["a.b"]} ${meta["rack"]}', 'http://pi-1 $& r2'],
  ['${HOME} ${attr.none} ${X:-1} ${toString} $URL ${', '${HOME} ${attr.none} ${X:-1} ${toString} $URL ${'],
  ['${__proto__}', 'plain'],
])('the argument %s becomes %s', (written, expected) => {
  const env = { URL: 'http://${HOST}', HOST: '${node.unique.name}', 'a.b': '$&', ['__proto__']: 'plain' };
  const plan = planOf(task({ env, config: { driver: 'docker', image: 'x', args: [written] } }));
  expect(plan?.launch.config.args).toEqual([expected]);
});

test.each(['../secrets/x', 'a/../../x', '.', 'in/'])('a payload may not go to %s', (payloadFile) => {
  expect(planOf(task({ payloadFile }))?.refusal).toContain('must be a file inside its local folder');
});

test('variables that multiply each other are refused', () => {
  const env = { A: 'a'.repeat(2000), B: '${A}'.repeat(2000) };
  expect(planOf(task({ env }))?.refusal).toBe('cannot run: interpolation adds more than 1 MiB to one value');
});
