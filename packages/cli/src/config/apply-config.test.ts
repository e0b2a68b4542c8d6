import { expect, test } from 'vitest';
import { applyConfig } from './apply-config.ts';

const apply = (role, ...texts: string[]) =>
  applyConfig(
    texts.map((text, index) => ({ file: `${index}.hcl`, text })),
    role,
  );

const nomadClient = `name = "pi-2"
data_dir = "/srv/roost"
log_level = "WARN"
client {
  enabled = true
  servers = ["10.0.0.1:4647", "https://hub:5000"]
  meta {
    "rack.row" = 4
    __proto__ = "x"
  }
  options = {
    "driver.raw_exec.enable" = "1"
  }
  reserved {
    memory = 256
    reserved_ports = "22, 8500-8502"
  }
}
plugin "docker" {
  config {
    volumes { enabled = true }
  }
}`;

test("a Nomad client's file is read as it is, with a BOM and CRLF too", () => {
  const { config, notices } = apply('agent', nomadClient);
  expect(notices).toEqual([]);
  expect(config).toEqual({
    name: 'pi-2',
    dataDir: '/srv/roost',
    logLevel: 'warn',
    servers: ['10.0.0.1:4646', 'https://hub:5000'],
    meta: JSON.parse('{ "rack.row": "4", "__proto__": "x" }'),
    consents: ['raw_exec', 'host_paths'],
    reservedMemoryMiB: 256,
    reservedPorts: [22, 8500, 8501, 8502],
  });
  expect(apply('agent', `\uFEFF${nomadClient.replaceAll('\n', '\r\n')}`).config).toEqual(config);
});

test('a later file overrides an earlier one, and can take a consent back', () => {
  const later = 'name = "b"\nplugin "raw_exec" {\n config { enabled = false }\n}';
  expect(apply('agent', nomadClient, later).config).toMatchObject({ name: 'b', consents: ['host_paths'] });
});

test('whatever has no effect is named with its line', () => {
  const text =
    'datacentre = "a"\nconsul {\n address = "x"\n}\nserver {\n heartbeat_grace = "5s"\n bootstrap_expect = 1\n}\nclient {}';
  const { config, notices } = apply('server', text);
  expect(config).toEqual({ heartbeatGraceMs: 5000 });
  expect(notices.map(({ message, place, hint }) => [place.line, message.split('"')[1], hint])).toEqual([
    [1, 'datacentre', 'Did you mean "datacenter"?'],
    [2, 'consul', undefined],
    [7, 'server.bootstrap_expect', undefined],
    [9, 'client', 'It is for "roost agent".'],
  ]);
});

test('a line with a secret is not quoted', () => {
  const { notices } = apply('agent', 'client {\n join_tokn = "roost1.abc"\n}');
  expect(notices[0].hint).toBe('Did you mean "join_token"?');
  expect(JSON.stringify(notices)).not.toContain('roost1.abc');
});

test.each([
  ['server', 'ports {\n http = 70000\n}', 'Expected a port'],
  ['server', '\nbind_addr = "{{ GetPrivateIP }}"', 'address templates'],
  ['server', 'server {\n heartbeat_grace = 5\n}', 'Expected a duration'],
  ['agent', 'client {\n servers = "a"\n}', 'Expected a list'],
  ['agent', 'client {\n reserved { reserved_ports = "9-1" }\n}', 'ranges of ports'],
  ['agent', 'client {\n enabled = false\n}', 'turns off'],
])('a %s refuses %j at its line', (role, text, message) => {
  expect(() => apply(role, text)).toThrow(
    expect.objectContaining({ message: expect.stringContaining(message), place: expect.objectContaining({ line: 2 }) }),
  );
});
