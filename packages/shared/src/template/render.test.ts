import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileTemplate } from './compile.ts';
import { Executor } from './executor.ts';
import go from './fixtures/go-cases.json';
import { library } from './functions/library.ts';
import { Holdings } from './holdings.ts';
import { inspectTemplate } from './inspect.ts';
import { kvKeyOf, kvPathOf } from './kv.ts';
import { TemplateError } from './template-error.ts';
import { instance, renderIn } from './testing/cluster.ts';

// Each case holds what Go's text/template printed with missingkey=zero, or null where it gave an error.
test.each(go.cases)('agrees with Go on %s', (source, expected) => {
  const context: any = { charge() {}, holdings: new Holdings() };
  const setting = { functions: library, failsOnMissingKey: false, context };
  const run = () => new Executor(compileTemplate(source), setting).render(library.parseJSON([go.data], context));
  if (expected === null) expect(run).toThrow(TemplateError);
  else expect(run()).toBe(expected);
});

const cluster = {
  variables: {
    'nomad/jobs/web': { user: 'ann', pass: 'hunter2"<' },
    'kv/app/port': { value: '80' },
    'kv/app/a~2Eyml': { value: 'x' },
    'kv/app/db/host': { value: 'h' },
    'kv/apple': { value: '' },
  },
  instances: [
    instance('db', 10, { tags: ['v1.2', 'main'], meta: { zone: 'a b' } }),
    instance('db', 11, { isHealthy: false }),
    instance('db', 12, { namespace: 'other' }),
  ],
};

describe('functions', () => {
  test.each([
    ['{{env "HOME"}}|{{env "NO"}}|{{envOrDefault "NO" "d"}}|{{envOrDefault "EMPTY" "d"}}', '/root||d|'],
    [
      '{{with nomadVar "nomad/jobs/web"}}{{.user}} {{.user.Value | toUpper}} {{.pass | toJSON}}{{.no}}{{end}}',
      'ann ANN "hunter2\\"\\u003c"',
    ],
    [
      '{{with nomadVar "nomad/jobs/web@x"}}{{.Keys}}{{range .Tuples}}{{.K}},{{end}}{{.Parent.Namespace}}{{end}}',
      '[pass user]pass,user,x',
    ],
    ['{{nomadVarExists "no"}} {{range nomadVarList "nomad"}}{{.}} {{.ModifyIndex}}{{end}}', 'false nomad/jobs/web 2'],
    [
      '{{key "/app/port@dc1"}} {{keyOrDefault "apple" "d"}} {{keyExists "apple"}} {{keyExists "no"}}',
      '80 d true false',
    ],
    ['{{range ls "app"}}{{.Key}}={{.Value}} {{end}}', 'a.yml=x port=80 '],
    [
      '{{$k := base64Decode "/wCA"}}{{len $k}} {{index $k 2}} {{printf "%x" $k}} {{urlquery $k}} {{slice $k 2 | base64Encode}}',
      '3 128 ff0080 %FF%00%80 gA==',
    ],
    ['{{sprig_dict "a" nil "b" | toJSON}}', '{"a":null,"b":""}'],
    ['{{parseJSON `{"a":["yes",1]}` | toYAML}}', 'a:\n- "yes"\n- 1'],
    ['{{tree "app/" | explode | toYAML}}', 'a.yml: x\ndb:\n  host: h\nport: "80"'],
    ['{{range $top, $all := tree "app" | byKey}}{{$top}}{{range $all}}/{{.Key}}{{end}}{{end}}', 'db/host'],
    ['{{range service "db"}}{{.Port}} {{end}}|{{range nomadService "db"}}{{.Port}} {{end}}', '10 12 |10 11 '],
    [
      '{{len (service "db|any")}} {{len (service "db@dc2" "any")}} {{len (service "v1.2.db")}} {{len (nomadService "main.db")}}',
      '3 1 1 1',
    ],
    [
      '{{range services}}{{.Name}}{{.Tags}}{{end}} {{range $k, $_ := service "db" | byMeta "zone"}}{{$k}},{{end}}',
      'db[main v1.2] _no_zone_,a_b,',
    ],
    [
      '{{range (service "db" | byTag).main}}{{.Node}}{{end}} {{node.Node.Address}} {{len (nodes "@dc2")}} {{datacenters}}',
      'pi-1 192.168.50.1 1 [dc1 dc2]',
    ],
    [
      '{{scratch.Set "a" 1}}{{scratch.SetX "a" 2}}{{scratch.MapSet "m" "x/y" 3}}{{scratch.Get "a"}} {{scratch.Get "m" | explodeMap}}',
      '1 map[x:map[y:3]]',
    ],
    [
      '{{" a,b " | split "," | join "+"}} {{"a\\n\\nb" | indent 2}} {{"--a-" | trim "-"}} {{"a.b" | replaceAll "." "$&"}}',
      'a+b   a\n\n  b a a$&b',
    ],
    [
      '{{"ab" | regexReplaceAll "(?P<x>a)(b)" "$2${x}$9$$"}} {{"ab" | regexReplaceAll "a*" "-"}} {{regexMatch "^b" "ab"}}',
      'ba$ -b- false',
    ],
    [
      '{{in "abc" "b"}} {{loop 3 | contains 2}} {{containsAll (loop 2) (loop 1 3)}} {{containsAny (loop 2) (loop 1 3)}}',
      'true true false true',
    ],
    [
      '{{5 | subtract 2}} {{7 | divide 2}} {{7 | divide 2.0}} {{7 | modulo 4}} {{parseInt "08" | add 1}} {{parseBool ""}}',
      '3 3 3.5 3 9 false',
    ],
    ['{{"/w==" | base64Decode | base64URLEncode}} {{md5sum "a"}}', '_w== 0cc175b9c0f1b6a831c399e269772661'],
    ['{{parseYAML "b: [1]\\na: yes" | toJSONPretty}}', '{\n  "a": true,\n  "b": [\n    1\n  ]\n}'],
    ['{{sprig_dict "t" (sprig_dict "k" "v") "z" (loop 2) | toTOML}}', 'z = [0, 1]\n\n[t]\n  k = "v"'],
    ['{{mergeMap (parseJSON `{"a":{"b":1}}`) (parseJSON `{"a":{"b":2,"c":3}}`) | toJSON}}', '{"a":{"b":1,"c":3}}'],
    [
      '{{timestamp}} {{timestamp "Mon Jan _2 3:04PM 06 -0700"}} {{timestamp "unix"}}',
      '2026-03-05T14:07:09Z Thu Mar  5 2:07PM 26 +0000 1772719629',
    ],
    ['{{define "t"}}<{{.}}>{{end}}a{{executeTemplate "t" "b" | toUpper}}', 'a<B>'],
    [
      '{{sockaddr "GetPrivateIP"}} {{sockaddr `GetInterfaceIP "docker0"`}} {{sockaddr `GetPrivateInterfaces | include "network" "172.16.0.0/12" | attr "name"`}}',
      '192.168.50.1 172.17.0.1 docker0',
    ],
    [
      '{{"" | sprig_default "d" | sprig_quote}} {{sprig_list 1 "1" 1 | sprig_uniq}} {{sprig_add "2" 3}} {{sprig_snakecase "HTTPServer"}}',
      '"d" [1 1] 5 http_server',
    ],
  ])('%s', (source, text) => expect(renderIn(cluster, source)).toEqual({ kind: 'rendered', text }));

  test('a rendezvous spreads keys, and a new instance takes keys from others without moving the rest', () => {
    const choices = (ports: number[]) => {
      const source = '{{range 40}}{{range nomadService 1 (print .) "db"}}{{.Port}}{{end}}{{end}}';
      return [...(renderIn({ instances: ports.map((port) => instance('db', port)) }, source) as any).text];
    };
    const [before, after] = [choices([1, 2]), choices([1, 2, 3])];
    expect(new Set(after).size).toBe(3);
    expect(after.map((port, at) => (port === '3' ? before[at] : port))).toEqual(before);
  });
});

describe('trouble', () => {
  test.each([
    ['\n{{(nomadVar "a/b").x | toUpper}}', 'the variable "a/b"'],
    ['\r\n{{key "a.b"}}', 'roost var put'],
    ['\n{{safeLs "none"}}', 'a key under "none"'],
    ['\n{{file "local/a"}}', 'the file "local/a"'],
  ])('%j waits', (source, what) => {
    expect(renderIn(cluster, source)).toEqual({ kind: 'waiting', line: 2, what: expect.stringContaining(what) });
  });

  test.each([
    ['{{secret "a"}}', 'Vault'],
    ['{{nomadVar "closed"}}', 'may not read'],
    ['{{range service "db"}}{{.Adress}}{{end}}', 'no field .Adress'],
    ['{{mustEnv "EMPTY"}}', 'EMPTY is empty'],
    ['{{range 9999999999}}{{end}}', 'too much work'],
    ['{{define "a"}}{{template "a"}}{{end}}{{template "a"}}', 'too deeply'],
    ['{{$s := "ab"}}{{range 99}}{{$s = print $s $s}}{{end}}', '4 MiB'],
    ['{{$l := 1}}{{range 60}}{{$l = sprig_list $l $l}}{{end}}{{toJSON $l}}', '4 MiB'],
    ['{{$m := sprig_dict}}{{sprig_set $m "m" $m}}', 'holds itself'],
    ['{{loop 9999999999}}', 'elements'],
  ])('%s fails on its line', (source, reason) => {
    expect(renderIn(cluster, `\n\n${source}`)).toMatchObject({
      kind: 'failed',
      line: 3,
      reason: expect.stringContaining(reason),
    });
  });

  test('error_on_missing_key refuses an item that a variable lacks', () => {
    expect(renderIn(cluster, '{{(nomadVar "nomad/jobs/web").no}}', true)).toMatchObject({
      reason: 'the map has no key "no"',
    });
  });

  test("no function quotes a variable's value when it fails or waits", () => {
    for (const name of Object.keys(library)) {
      for (const args of ['$p', '$p $p', '$p $p $p']) {
        const outcome = renderIn(cluster, `{{$p := (nomadVar "nomad/jobs/web").pass}}{{$_ := ${name} ${args}}}`);
        expect(JSON.stringify(outcome), name).not.toMatch(/hunter2|worked out/);
      }
    }
  });

  test.each([
    ['a\n{{if 1}}\n\n', 'line 2: this "if" has no "end"'],
    ['{{/*\n*/ -}}\n{{if 0}}{{nomadVars "a"}}{{end}}', 'line 3: there is no function "nomadVars"'],
    [`{{${'('.repeat(5000)}}}`, 'nested more than 100'],
    ['a'.repeat(2 ** 20 + 1), 'larger than 1 MiB'],
  ])('bad syntax is refused without rendering (%#)', (source, message) => {
    expect(() => inspectTemplate(source)).toThrow(message);
  });
});

test('inspection lists what a template with other delimiters names', () => {
  const source = '{{x}}[["a.b" | key]][[ls "c"]]\n[[nomadService 1 "k" "t.db"]][[secret "s"]]';
  expect(inspectTemplate(source, { left: '[[', right: ']]' })).toMatchObject({
    absent: [{ name: 'secret', line: 2, needs: 'Vault' }],
    variables: [
      { path: 'kv/a~2Eb', isRequired: true, isPrefix: false },
      { path: 'kv/c', isRequired: false, isPrefix: true },
    ],
    services: ['db'],
  });
});

test("any Consul key has a variable's path, and comes back from it", () => {
  const keys = fc.string({ unit: 'grapheme' }).map((key) => `k~41${key}`);
  const property = fc.property(keys, (key) => /^[\w~/-]+$/.test(kvPathOf(key)) && kvKeyOf(kvPathOf(key)) === key);
  expect(fc.check(property, { seed: 1 }).counterexample).toBeNull();
});
