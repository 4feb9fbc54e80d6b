/** The ways in which a server can fail to answer. Each takes the response. */
import { once } from 'node:events';

export const MISBEHAVIOURS = {
  'says nothing': () => {},
  'stalls half-way': (response) => response.write('a 1\n'),
  drips(response) {
    const timer = setInterval(() => response.write('a 1\n'), 20);
    response.on('close', () => clearInterval(timer));
  },
  async 'never ends'(response) {
    while (!response.destroyed)
      if (!response.write('a 1\n'.repeat(9999))) await once(response, 'drain');
  },
  'hangs up': (response) => response.write('a 1\n', () => response.destroy()),
  'redirects for ever': (response) => response.writeHead(302, { location: '/again' }).end(),
  'redirects to no address': (response) => response.writeHead(302, { location: 'http://[' }).end(),
  'speaks no HTTP': ({ socket }) => socket.end('\0\x01 nonsense\r\n\r\n'),
  'switches protocols': ({ socket }) =>
    socket.write('HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n'),
  'sends a web page': (response) => response.end('<html>Please sign in</html>'),
};
