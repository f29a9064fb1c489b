// serve_files.js FOLDER LOG: serves a folder on loopback, prints the port and logs each request.

import fs from "node:fs";
import http from "node:http";
import path from "node:path";

const [folder, log] = process.argv.slice(2);

const server = http.createServer((request, response) => {
  fs.appendFileSync(log, `${request.url}\n`);
  fs.readFile(path.join(folder, path.normalize(request.url ?? "/")), (error, bytes) => {
    response.statusCode = error ? 404 : 200;
    response.end(bytes);
  });
});

server.listen(0, "127.0.0.1", () => {
  console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
});
