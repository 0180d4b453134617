#!/usr/bin/env node
// Runs the binary for this platform as if it had been started directly.
"use strict";

const { spawn } = require("node:child_process");
const { existsSync } = require("node:fs");
const { constants } = require("node:os");
const { join } = require("node:path");

const windows = process.platform === "win32";
const platform = `${process.platform}-${process.arch}`;
const binary = join(__dirname, "binaries", platform, windows ? "duckfly-mcp.exe" : "duckfly-mcp");
const args = process.argv.slice(2);

function fail(message) {
  console.error(`duckfly-mcp: ${message}`);
  process.exit(1);
}

if (!existsSync(binary)) {
  fail(`this package has no binary for ${platform}; build one from source with "go install ./cmd/duckfly-mcp"`);
}

// From Node 22.15 on, the binary takes over this process, and Node's memory is freed.
if (process.execve && !windows) {
  process.execve(binary, [binary, ...args], process.env);
}

const server = spawn(binary, args, { stdio: "inherit" });
server.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));

// If this process is killed outright, the pipe closes and the shell stops the server.
// On Windows, Node's children end with it anyway.
const watchdog =
  windows || !server.pid
    ? undefined
    : spawn("/bin/sh", ["-c", `read _; kill ${server.pid}`], { stdio: ["pipe", "ignore", "ignore"], detached: true });

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  // A Windows console signals the server itself, and kill() there would not let it drain.
  process.on(signal, () => windows || server.kill(signal));
}

server.on("exit", (code, signal) => {
  watchdog?.kill("SIGKILL");
  process.exit(code ?? 128 + constants.signals[signal]);
});
