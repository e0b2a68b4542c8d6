import { expect, test } from 'vitest';
import { placeOf } from './place.ts';

test.each([
  ['pasword = "hunter2"', 'pasword = "*******"'],
  ['env { A = "1", DB_PASS = "hun\\"ter', 'env { A = "1", DB_PASS = "********'],
  ['auth {\n  username = "${var.me}"\n  pssword = "hunter2"', '  pssword = "*******"'],
  ['auth { pssword = "hunter2" }', 'auth { pssword = "*******" }'],
  ['auth {\n}\nimage = "dns:1"', 'image = "dns:1"'],
  ['task "auth" {\nimage = "dns:1"', 'image = "dns:1"'],
  ['variable "api_key" {\n  defalt = "hunter2"', '  defalt = "*******"'],
  ['{"ID": "a", "password": "hunter2", "b": 1}', '{"ID": "a", "password": "*******", "b": 1}'],
  ['DB = "postgres://me:hunter2@db/x"', 'DB = "postgres://**********@db/x"'],
  ['args = ["--token=hunter2"]', 'args = ["--token=*******"]'],
  ['- name: DB_PASSWORD\n  value: 1234', '  value: ****'],
  ['  DB_PASSWORD: [hunter2]', '  DB_PASSWORD: [*******]'],
  ["env: { A: b, API_TOKEN: 'hunter2' }", "env: { A: b, API_TOKEN: '*******' }"],
  ['password = var.pasword', 'password = var.pasword'],
  ['headers {\n  X-Custom = "hunter2"', '  X-Custom = "*******"'],
  ['- name: PORT\n  value: 1234', '  value: 1234'],
])('the last line of %j is quoted as %j', (text, expected) => {
  const start = text.length - 1;
  expect(placeOf({ source: { file: 'job.hcl', text }, start, end: text.length }).sourceLine).toBe(expected);
});
