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
    'datacentre = "a"\nconsul {\n address = "x"\n}\nserver {\n heartbeat_grace = "5s"\n raft_protocol = 3\n}\nclient {}';
  const { config, notices } = apply('server', text);
  expect(config).toEqual({ heartbeatGraceMs: 5000 });
  expect(notices.map(({ message, place, hint }) => [place.line, message.split('"')[1], hint])).toEqual([
    [1, 'datacentre', 'Did you mean "datacenter"?'],
    [2, 'consul', undefined],
    [7, 'server.raft_protocol', 'Consensus comes from etcd, and autopilot works whatever this says.'],
    [9, 'client', 'It is for "roost agent".'],
  ]);
});

test("a Nomad server's ways to join are read, with its gossip port as ours", () => {
  const join = 'server_join {\n retry_join = ["a:4648", "b"]\n retry_interval = "15s"\n retry_max = 3\n}';
  expect(apply('server', `server {\n bootstrap_expect = 3\n encrypt = "0123456789abcdef"\n ${join}\n}`)).toEqual({
    config: {
      expectedServers: 3,
      sharedSecret: '0123456789abcdef',
      servers: ['a:4646', 'b'],
      retryIntervalMs: 15_000,
      maxRetries: 3,
    },
    notices: [],
  });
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
  ['server', 'server {\n encrypt = "short"\n}', 'at least 16 characters'],
  ['server', 'server {\n retry_join = ["provider=aws tag_key=a"]\n}', 'cloud provider'],
  ['agent', 'client {\n servers = "a"\n}', 'Expected a list'],
  ['agent', 'client {\n reserved { reserved_ports = "9-1" }\n}', 'ranges of ports'],
  ['agent', 'client {\n enabled = false\n}', 'turns off'],
])('a %s refuses %j at its line', (role, text, message) => {
  expect(() => apply(role, text)).toThrow(
    expect.objectContaining({ message: expect.stringContaining(message), place: expect.objectContaining({ line: 2 }) }),
  );
});

test('host updates take their settings, and only `enabled` gives consent', () => {
  const block = 'client {\n host_updates {\n root = "/mnt"\n reboot_command = "halt"\n reboot_timeout = "1m"\n }\n}';
  const hostUpdates = { root: '/mnt', rebootCommand: 'halt', rebootTimeoutMs: 60_000 };
  expect(apply('agent', block).config).toEqual({ hostUpdates });
  const enabled = 'client {\n host_updates { enabled = true }\n}';
  expect(apply('agent', block, enabled).config).toEqual({ hostUpdates, consents: ['host_updates'] });
});

test.each([
  ['rooot = "/mnt"', 'host_updates has no setting "rooot"'],
  ['root = ""', 'starts with "/"'],
  ['systemctl_command = " "', 'Expected a command'],
])('host_updates { %s } is refused', (setting, message) => {
  expect(() => apply('agent', `client {\n host_updates { ${setting} }\n}`)).toThrow(message);
});

test("host volumes, host networks and Docker's lists are read, and other drivers' blocks get advice", () => {
  const { config, notices } = apply(
    'agent',
    `client {
  host_volume "tv.shows" {
    path      = "/srv/tv"
    read_only = true
  }
  host_network "vpn" { interface = "tailscale0" }
}
plugin "docker" {
  config {
    allow_caps     = ["CHOWN", "NET_ADMIN"]
    allow_runtimes = ["runc", "runsc"]
    gc { image_delay = "1h" }
  }
}
plugin "exec" {}
plugin "nomad-driver-podman" {}`,
  );
  expect(config).toEqual({
    hostVolumes: [{ name: 'tv.shows', path: '/srv/tv', isReadOnly: true }],
    hostNetworks: [{ name: 'vpn', interface: 'tailscale0' }],
    consents: ['cap:net_admin', 'runtime:runsc'],
    docker: {
      allowedCapabilities: ['chown', 'net_admin'],
      allowedRuntimes: ['runc', 'runsc'],
      imageDelayMs: 3_600_000,
    },
  });
  expect(notices.map(({ hint }) => hint)).toEqual([
    expect.stringContaining('raw_exec'),
    expect.stringContaining('docker driver'),
  ]);
});

test.each([
  ['host_volume "a" { readonly = true }', 'host_volume "a" has no setting "readonly"'],
  ['host_volume "a" { path = "srv" }', 'The path of host_volume "a": Expected a path'],
  ['host_volume "a" {}', 'has no path'],
  ['host_volume { path = "/srv" }', 'needs a name'],
  ['host_network "a" { cidr = "10.0.0.0/33" }', 'Expected a range of addresses'],
  ['host_network "a" {}', 'neither a cidr nor an interface'],
])('%s is refused', (block, words) => {
  expect(() => apply('agent', `client {\n${block}\n}`)).toThrow(words);
});
