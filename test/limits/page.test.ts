import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { usualLimits as artifacts } from '../../packages/agent/src/artifacts/limits.ts';
import { mostFiles, mostLookups } from '../../packages/agent/src/templates/inputs.ts';
import { maxAnswerBytes } from '../../packages/cli/src/client/api.ts';
import { maxEntries } from '../../packages/cli/src/survey/survey-paths.ts';
import { maxWaitMs } from '../../packages/control/src/api/blocking/read.ts';
import * as body from '../../packages/control/src/api/body.ts';
import { maxHandshakes } from '../../packages/control/src/api/exec-socket.ts';
import { maxHeldAnswerBytes, maxStallMs } from '../../packages/control/src/api/held-answers.ts';
import { maxWaiting } from '../../packages/control/src/api/waiting.ts';
import { maxInstancesPerJob, maxServicesBytes } from '../../packages/control/src/commands/job-size.ts';
import { maxRecords } from '../../packages/control/src/commands/quotas.ts';
import { maxDigestsPerTask } from '../../packages/control/src/commands/reports.ts';
import { keptForEvents } from '../../packages/control/src/events/recent-commits.ts';
import { maxUnsentFrames } from '../../packages/control/src/gateway/agent-socket.ts';
import { newsRate } from '../../packages/control/src/gateway/intake.ts';
import { maxStreamsPerNode } from '../../packages/control/src/gateway/streams.ts';
import { maxChildren } from '../../packages/control/src/launch/commands.ts';
import { maxConnections } from '../../packages/control/src/listener/capacity.ts';
import { maxIdleConnections } from '../../packages/control/src/listener/connections.ts';
import { maxHeadBytes } from '../../packages/control/src/listener/listen.ts';
import { readingLimits } from '../../packages/control/src/reading/read-aside.ts';
import { maxArchiveBytes, maxUnpackedBytes } from '../../packages/control/src/snapshot/archive.ts';
import { limits as compose } from '../../packages/jobspec/src/compose/limits.ts';
import { maxCost, maxKeyBits } from '../../packages/jobspec/src/hcl/functions/crypto.ts';
import { maxRangeLength } from '../../packages/jobspec/src/hcl/functions/numbers.ts';
import * as hcl from '../../packages/jobspec/src/hcl/limits.ts';
import { maxExponent } from '../../packages/jobspec/src/hcl/number.ts';
import { limits as manifests } from '../../packages/jobspec/src/kubernetes/limits.ts';
import { limits as jobs } from '../../packages/jobspec/src/nomad/model/limits.ts';
import { limits as hosts } from '../../packages/jobspec/src/pools/limits.ts';
import { maxPipelinedRequests } from '../../packages/shared/src/in-turn.ts';
import { patternLimits } from '../../packages/shared/src/pattern.ts';
import { maxAgentFrameBytes, maxServerFrameBytes, streamWindowBytes } from '../../packages/shared/src/protocol.ts';
import { maxSmallFileBytes } from '../../packages/shared/src/small-file.ts';
import { limits as templates } from '../../packages/shared/src/template/template-error.ts';
import { maxPayloadBytes } from '../../packages/shared/src/wire/operations.ts';

/** How a row starts, and the first figures in it, in bytes and milliseconds. */
const rows: Record<string, number[]> = {
  'A job, variable': [hcl.maxFileBytes],
  'A CA certificate': [maxSmallFileBytes],
  'Files in a folder': [maxEntries],
  'A snapshot': [maxArchiveBytes, maxUnpackedBytes],
  'An artifact': [artifacts.bytes, artifacts.entries, artifacts.deadlineMs],
  "A server's reading": [readingLimits.heapMiB * 2 ** 20, readingLimits.timeMs, readingLimits.waiting],
  'Words, symbols': [hcl.maxTokens],
  'Nesting of blocks': [hcl.maxDepth],
  'One value': [hcl.maxValueSize, hcl.itemSize],
  'The exponent': [maxExponent],
  'Work to evaluate': [hcl.maxSteps],
  '`range`': [maxRangeLength],
  '`bcrypt`': [maxCost],
  '`rsadecrypt`': [maxKeyBits],
  '`parseint`': [maxExponent],
  '`yamldecode`': [hcl.maxYamlTokens],
  'A pattern': [patternLimits.length, patternLimits.weight],
  'The patterns': [jobs.patternWeight],
  'A name or label': [jobs.nameLength],
  'Groups in a job': [jobs.groups, jobs.tasksPerGroup],
  'Entries in any other list or map of a job': [jobs.entries],
  "A group's `count`": [jobs.count, maxInstancesPerJob],
  'Names, tags': [maxServicesBytes],
  '`crons`': [jobs.crons],
  'A cron': [jobs.patternLength],
  'Either side': [jobs.operandLength],
  'Carried files': [jobs.carriedBytes, jobs.pathLength],
  "An anchor's": [jobs.anchorLength],
  'Nesting inside': [jobs.nesting],
  Problems: [jobs.problems, jobs.notices],
  'A template': [templates.sourceLength, templates.tokens, templates.nesting],
  'Its output': [templates.textLength],
  'A list': [templates.listLength],
  'All the values': [templates.heldSize],
  'Work to render': [templates.steps, templates.timeMs],
  '`parseJSON`': [templates.jsonValues, templates.yamlTokens],
  'Different lookups': [mostLookups, mostFiles],
  'One YAML': [compose.fileBytes],
  'The YAML files': [compose.yamlFiles, compose.yamlBytes, compose.tokens],
  'With aliases': [compose.expandedSize, compose.nesting],
  'Services;': [compose.services, compose.portsPerService],
  'Files that travel': [compose.carriedBytes],
  'The manifests': [manifests.totalBytes, manifests.tokens, manifests.resources],
  'One manifest': [manifests.nesting, manifests.aliasedSize],
  'A ConfigMap': [manifests.dataBytes],
  "A pod's": [manifests.containers],
  'Entries in any other list or map of a manifest': [manifests.entries],
  'One host config': [hosts.configBytes, hosts.files, hosts.units],
  'The host configs': [hosts.totalBytes],
  "A pool's": [hosts.windows],
  "A command's timeout": [hosts.timeoutMs],
  'URL and headers': [maxHeadBytes],
  'A JSON body': [body.maxBodyBytes, body.maxBodyDepth, body.maxBodyValues],
  'Large bodies': [body.maxArrivingBytes],
  '`wait`': [maxWaitMs],
  'An answer that the CLI': [maxAnswerBytes],
  'Jobs;': [maxRecords.jobs, maxRecords.nodes, maxRecords.namespaces, maxRecords.variables],
  'Meta of': [body.maxMetaBytes],
  'A dispatch': [maxPayloadBytes],
  'Children of': [maxChildren],
  "One node's desired set": [maxServerFrameBytes],
  'Connections to a server': [maxConnections],
  'Those that are idle': [maxIdleConnections],
  'Blocking queries': [maxWaiting['blocking queries'], maxWaiting['event streams']],
  Pipelined: [maxPipelinedRequests],
  'Exec sockets': [maxHandshakes],
  'A frame': [maxAgentFrameBytes],
  'Facts and reports': [newsRate.burst, newsRate.perSecond],
  Pinned: [maxDigestsPerTask],
  'Log, file': [maxStreamsPerNode],
  'Logs, files': [streamWindowBytes],
  'The event stream': [keptForEvents.commits, keptForEvents.changes],
  'Large answers': [maxStallMs, maxHeldAnswerBytes],
  'An agent that stops': [maxUnsentFrames],
};

const units = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, s: 1000, minutes: 60_000, hours: 3_600_000 };

test('docs/limits.md has the figures that the code has', () => {
  const lines = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8').split('\n');
  const stated = Object.entries(rows).map(([start, { length }]) => {
    const cell = lines.find((line) => line.startsWith(`| ${start}`))?.split('|')[2] ?? '';
    const figures = [...cell.matchAll(/(\d+(?:,\d{3})*)(?: (\w+))?/g)];
    return [
      start,
      figures.slice(0, length).map(([, digits, unit]) => Number(digits.replaceAll(',', '')) * (units[unit] ?? 1)),
    ];
  });
  expect(Object.fromEntries(stated)).toEqual(rows);
});
