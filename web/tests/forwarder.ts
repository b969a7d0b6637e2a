// A path between a browser and a server on loopback, which can block UDP or go dead.

import { createSocket, type Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

const HOST = "127.0.0.1";

/** What becomes of UDP: it is passed on, or dropped without a word, or nothing listens for it. */
export type Udp = "passed" | "dropped" | "refused";

export class Forwarder {
  /** While it is cut, nothing passes and nobody is told. TCP connections of that time stay dead. */
  isCut = false;
  private readonly streams = new Set<Socket>();
  private readonly outward = new Map<number, UdpSocket>();
  private readonly tcp = createServer({ noDelay: true }, (near) => this.carry(near));
  private readonly udp = createSocket("udp4");
  private serverPort = 0;

  /** `address` is the server's, as `IP:PORT`. */
  static async open(address: string, udp: Udp): Promise<Forwarder> {
    for (;;) {
      const forwarder = new Forwarder();
      forwarder.serverPort = Number(address.split(":")[1]);
      await once(forwarder.tcp.listen(0, HOST), "listening");
      try {
        if (udp !== "refused") await once(forwarder.udp.bind(forwarder.port, HOST), "listening");
        if (udp === "passed") forwarder.udp.on("message", (packet, from) => forwarder.pass(packet, from.port));
        return forwarder;
      } catch (error) {
        forwarder.close();
        // The port was free for TCP only.
        if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
      }
    }
  }

  get port(): number {
    return (this.tcp.address() as AddressInfo).port;
  }

  get url(): string {
    return `http://${HOST}:${this.port}/`;
  }

  private carry(near: Socket): void {
    const far = connect({ host: HOST, port: this.serverPort, noDelay: true });
    let isDead = false;
    for (const [from, to] of [[near, far], [far, near]]) {
      this.streams.add(from);
      from.on("data", (bytes) => (isDead ||= this.isCut) || to.write(bytes));
      from.on("error", () => from.destroy());
      from.on("close", () => isDead || to.end());
    }
  }

  private pass(packet: Buffer, port: number): void {
    let far = this.outward.get(port);
    if (!far) {
      far = createSocket("udp4").on("message", (answer) => this.isCut || this.udp.send(answer, port, HOST));
      this.outward.set(port, far.bind(0, HOST));
    }
    if (!this.isCut) far.send(packet, this.serverPort, HOST);
  }

  close(): void {
    for (const socket of [...this.outward.values(), this.udp, this.tcp]) socket.close();
    for (const stream of this.streams) stream.destroy();
  }
}
