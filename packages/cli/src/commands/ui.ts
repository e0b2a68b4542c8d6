import { spawn } from 'node:child_process';
import type { WireOneTimeToken } from '@roost/shared/wire/sign-in';
import { apiAt } from '../client/api.ts';
import { Servers } from '../client/servers.ts';
import { findTarget, serverFlags } from '../client/target.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { toggle } from '../flags.ts';
import { inform, print } from '../terminal/output.ts';

export const command = defineCommand({
  summary: 'Open the web UI, signed in',
  flags: {
    ...serverFlags,
    showUrl: toggle('only print the link'),
    authenticate: toggle("accepted as in Nomad's CLI; the link always signs in"),
  },
  examples: ['roost ui', 'roost ui -show-url -address https://192.168.1.10:4646'],
  async run(flags): Promise<number> {
    // The link must name a server that answers. An unused secret does no harm, so asking again is as safe as a read.
    const link = await new Servers(await findTarget(flags, process.env)).ask(true, async (server) => {
      const api = apiAt({ ...server, others: undefined });
      const { OneTimeToken } = await api.put<WireOneTimeToken>('/acl/token/onetime');
      return new URL(`/ui/#ott=${encodeURIComponent(OneTimeToken.OneTimeSecretID)}`, server.url);
    });
    const isOpening = !flags.showUrl && (await openInBrowser(link));
    inform([
      `${isOpening ? 'Opening' : 'Open'} this link. It signs one browser in with your rights, within 5 minutes:`,
    ]);
    print([link.href]);
    if (link.protocol === 'https:') {
      inform(["If the browser warns about the certificate, import the server's ca.pem into it as an authority."]);
    }
    return exitCodes.ok;
  },
});

/** With no desktop, xdg-open would start a text browser. */
async function openInBrowser(link: URL): Promise<boolean> {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  const opener = BROWSER || (process.platform === 'darwin' ? 'open' : (DISPLAY || WAYLAND_DISPLAY) && 'xdg-open');
  if (!opener) return false;
  const child = spawn(opener, [link.href], { stdio: 'ignore', detached: true });
  child.unref();
  return new Promise((resolve) => child.once('spawn', () => resolve(true)).once('error', () => resolve(false)));
}
