import { expect, test } from 'vitest';
import { errorsOf, failureOf, noticesOf, read } from './testing/reading.ts';

test('keys match in any case, with or without the wrapper, and the rest is filled in', () => {
  const { job } = read('{"id": "a", "TASKGROUPS": [{"tasks": [{"Driver": null, "env": {"a": null, "A": "${x}"}}]}]}');
  expect(job).toMatchObject({
    ID: 'a',
    Name: null,
    TaskGroups: [{ Tasks: [{ Driver: '', Env: { a: '', A: '${x}' } }] }],
  });
  expect(read('\uFEFF {"job": {"ID": "a"}}').job).toEqual(read('{"ID": "a"}').job);
});

test('a key that has no effect is named', () => {
  expect(
    noticesOf('{"Job": {\n"ID": "a",\n"Datacenter": [],\n"group": [],\n"id": "b"},\n"EnforceIndex": true}'),
  ).toEqual([
    '3:1 "Datacenter" is not a known key here, so it has no effect. Did you mean "Datacenters"?',
    '4:1 "group" is not a known key here, so it has no effect. Did you mean "TaskGroups"?',
    '5:1 "id" is set twice, and only the last one counts.',
    '6:1 "EnforceIndex" is outside the job, so it has no effect.',
  ]);
  expect(noticesOf('{}', { variableFlags: { a: 'b' } })).toEqual([
    expect.stringContaining('-var and -var-file have no effect'),
  ]);
});

test('a flood of unknown keys is counted', () => {
  const text = JSON.stringify(Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`key${index}`, 1])));
  expect(noticesOf(text).slice(50)).toEqual(['30 more notices follow once these are mended.']);
});

test('a path leads back to its key', () => {
  const { placeOf } = read('{"taskgroups": [\n{"Tasks": [{"Config": {\n  "args": ["a",\n    "b"]}}]}]}');
  expect(placeOf(['TaskGroups', 0, 'Tasks', 0, 'Config', 'args', 1])).toMatchObject({ line: 4, column: 5 });
  expect(placeOf(['TaskGroups', 0, 'Count'])).toMatchObject({ line: 2, column: 1 });
});

test.each([
  ['{"ID": "a",\n}', '1:11 JSON allows no comma before "}".'],
  ['{"ID": "a"\n"Name": "b"}', '2:1 Expected "," or "}" here.'],
  ['{\n// note\n}', '2:1 Expected a key in double quotes here. JSON has no comments.'],
  ['{"ID": \'a\'}', '1:8 Expected a value here. JSON puts text in straight double quotes.'],
  ['{"ID": "a\n"}', '1:8 This string is not closed.'],
  ['{"ID": "C:\\x"}', '1:11 JSON has no such escape.'],
  ['{"ID": "a"\n', '1:11 Expected "," or "}", but the file ends here.'],
  ['// note\n{}', '1:1 Expected a value here. JSON has no comments.'],
  ['{} {}', '1:4 Expected the end of the file here.'],
  ['{"Priority": 1e999}', '1:14 This number is out of range.'],
  ['[]', '1:1 A job in JSON is an object.'],
  ['{"Job": null}', '1:2 "Job" must be an object.'],
  ['{"job": {"web": {"datacenters": []}}}', 'This is HCL written in JSON syntax'],
  ['{"Priority": "5"}', '1:14 "Priority" must be a whole number, but this is a string.'],
  ['{"Priority": 0.5}', '1:14 "Priority" must be a whole number.'],
  ['{"Update": {"Stagger": "30s"}}', '"Stagger" must be a number of nanoseconds, but this is a string.'],
  ['{"TaskGroups": [null]}', '1:17 Each item of "TaskGroups" must be an object, but this is null.'],
])('%j is refused', (text, message) => {
  expect(errorsOf(text)).toEqual([expect.stringContaining(message)]);
});

test('deep nesting is refused', () => {
  expect(failureOf('['.repeat(100_000)).code).toBe('too-large');
});

test('notices do not each carry the whole of a minified file', () => {
  const [notice] = read(`{"Typo": 1, "ID": "${'a'.repeat(5000)}"}`).notices;
  expect(notice?.place).toEqual({ file: 'job.hcl', line: 1, column: 2, length: 6 });
});
