// A whole peer: a lamp that the bot can switch.
// Usage: node lamp.mjs [ws://127.0.0.1:8099/ws/peer]

const url = process.argv[2] ?? "ws://127.0.0.1:8099/ws/peer";
const parameters = { type: "object", properties: { on: { type: "boolean" } }, required: ["on"] };
const tools = [{ name: "set_lamp", description: "Switch the lamp on or off.", parameters }];
let on = false;

function connect() {
  const socket = new WebSocket(url);
  const send = (message) => socket.send(JSON.stringify(message));
  const report = () => send({ type: "telemetry", values: { lamp_on: on } });

  socket.onopen = () => send({ type: "hello", bot: "orbit", id: "lamp", roles: ["adapter"], tools });
  socket.onclose = () => setTimeout(connect, 1000);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "welcome") {
      console.log(`connected to ${message.bot}`);
      report();
    } else if (message.type === "error") {
      console.error(message.error);
      if (message.fatal) process.exit(1);
    } else if (message.name === "set_lamp") {
      on = message.arguments.on === true;
      console.log(`the lamp is ${on ? "on" : "off"}`);
      send({ type: "ack", id: message.id });
      report();
    } else if (message.type === "command") {
      // Every command needs an answer. For a lamp, the rest (such as ping) are nothing to do.
      send({ type: "ack", id: message.id });
    }
  };
}

connect();
