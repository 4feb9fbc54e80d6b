/** Whom Unspool trusts over https, and how it shows who it is. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { attempt, errorText, UserError } from '../../engine/support/errors.ts';

/** Each is a PEM file. */
export interface TlsFiles {
  /** It takes the place of all other authorities. */
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
}

/** Debian's, Red Hat's and SUSE's. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

let trusted: string[] | undefined;
let usualContext: SecureContext | undefined;

/** Node knows only its own list, where curl and Go use the system's. The window's engine would miss even the extra ones. */
export function authorities(): string[] {
  if (trusted) return trusted;
  const { SSL_CERT_FILE, SSL_CERT_DIR = '', NODE_EXTRA_CA_CERTS } = process.env;
  const inFolders = SSL_CERT_DIR.split(':').flatMap(
    (folder) => attempt(() => readdirSync(folder).map((name) => join(folder, name))) ?? [],
  );
  const paths = [
    SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync),
    NODE_EXTRA_CA_CERTS,
    ...inFolders,
  ];
  const found = paths.flatMap(
    (path) => (path && attempt(() => readFileSync(path, 'latin1').match(CERTIFICATE))) || [],
  );
  return (trusted = [...new Set([...rootCertificates, ...found].map((text) => text.trim()))]);
}

function readPem(path: string, what: string): string {
  const remedy = 'Name a PEM file that you may read.';
  let text: string;
  try {
    text = readFileSync(path, 'latin1');
  } catch (error) {
    throw new UserError(`Cannot read the ${what} in ${path}: ${errorText(error)}.`, remedy);
  }
  if (text.includes('-----BEGIN ')) return text;
  throw new UserError(`${path} holds no ${what} in PEM form.`, remedy);
}

export function secureContextOf({ tlsCa, tlsCert, tlsKey }: TlsFiles): SecureContext {
  if (!tlsCa && !tlsCert && !tlsKey)
    return (usualContext ??= createSecureContext({ ca: authorities() }));
  if (!tlsCert !== !tlsKey)
    throw new UserError('A client needs both a certificate and its key.', 'Give both, or neither.');
  const ca = tlsCa ? readPem(tlsCa, 'authority') : authorities();
  const [cert, key] =
    tlsCert && tlsKey ? [readPem(tlsCert, 'certificate'), readPem(tlsKey, 'key')] : [];
  try {
    return createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new UserError(
      `The certificate in ${tlsCert} cannot be used with the key in ${tlsKey}: ${errorText(error)}.`,
      'Give a pair that belongs together, with a key that has no password.',
    );
  }
}
