import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';

/** This module is loaded lazily, which puts it in the bundle's chunks/, beside ui/. */
const folder = new URL('../ui/', import.meta.url);

const mediaTypes: Readonly<Record<string, string>> = {
  js: 'text/javascript; charset=utf-8',
  css: 'text/css; charset=utf-8',
  svg: 'image/svg+xml',
};

const always = { 'X-Content-Type-Options': 'nosniff', 'Referrer-Policy': 'no-referrer', 'Cache-Control': 'no-store' };

/** Answers a GET of / or of anything under /ui. It needs no token and no leader, since the files hold no data. */
export async function serveUi(request: Request): Promise<Response> {
  const { pathname, search } = new URL(request.url);
  if (!pathname.startsWith('/ui/')) {
    return new Response(null, { status: 307, headers: { ...always, Location: `/ui/${search}` } });
  }
  return pathname.startsWith('/ui/assets/') ? asset(request, pathname.slice('/ui/assets/'.length)) : page();
}

/** Every view is the same page, which reads its own URL. */
async function page(): Promise<Response> {
  const html = await read('index.html');
  if (!html) return missing("This server's bundle has no web UI. Build it again: npm run build");
  const nonce = randomBytes(16).toString('hex');
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    // The editor's underlines and markers are data: images.
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  return new Response(html.toString().replace('STYLE_NONCE', nonce), {
    headers: { ...always, 'Content-Type': 'text/html; charset=utf-8', 'Content-Security-Policy': policy.join('; ') },
  });
}

async function asset(request: Request, name: string): Promise<Response> {
  const [, extension = ''] = /^[\w-]{1,100}\.(js|css|svg)$/.exec(name) ?? [];
  const mediaType = mediaTypes[extension];
  const gzipped = mediaType && (await read(`assets/${name}.gz`));
  if (!gzipped) return missing('This version of the web UI has no such file. Reload the page.');
  const takesGzip = /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/.test(request.headers.get('accept-encoding') ?? '');
  return new Response(takesGzip ? gzipped : gunzipSync(gzipped), {
    headers: {
      ...always,
      ...(takesGzip && { 'Content-Encoding': 'gzip' }),
      'Content-Type': mediaType,
      'Cache-Control': 'public, max-age=31536000, immutable',
      Vary: 'Accept-Encoding',
    },
  });
}

function read(name: string): Promise<Buffer<ArrayBuffer> | undefined> {
  return readFile(new URL(name, folder)).catch((error) => {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  });
}

function missing(text: string): Response {
  return new Response(`${text}\n`, { status: 404, headers: { ...always, 'Content-Type': 'text/plain' } });
}
