import * as api from "../api.js";
import { setSound } from "../dom.js";
import { onFiles } from "../drop.js";
import { Microphone } from "../microphone.js";
import { showResult } from "../result.js";

const NORMAL_CLOSURE = 1000;
const MAX_BACKLOG_BYTES = 1 << 20;

export default function setUp(view, status) {
  const card = view.querySelector(".result");
  const player = view.querySelector("audio");
  const microphone = new Microphone(view, status, listenLive);

  onFiles(view, (audio) => {
    microphone.stop();
    card.replaceChildren();
    setSound(player, null);
    status.during("Identifying…", async (signal) => {
      showResult(card, await api.post("identify", { audio }, signal));
      setSound(player, audio);
    });
  });

  function listenLive(rate) {
    status.cancel();
    status.show("done", "Listening. Speak for a second or two.");
    card.replaceChildren();
    card.ariaLive = "off"; // it changes twice a second, and a screen reader's voice would be identified
    setSound(player, null);
    const socket = api.listen(rate);
    const giveUp = (error) => {
      microphone.stop();
      status.fail(error);
    };
    let heardSpeech = false;
    socket.onmessage = ({ data }) => {
      const update = JSON.parse(data);
      if (update.error) return giveUp(api.failure(update));
      // A pause leaves the last speaker on show.
      if (update.decision !== "no_speech" || !heardSpeech) showResult(card, update);
      heardSpeech ||= update.decision !== "no_speech";
    };
    socket.onclose = () => giveUp(new Error("The connection to the service was lost."));
    return {
      hear(chunk) {
        if (socket.bufferedAmount > MAX_BACKLOG_BYTES) giveUp(new Error("The service cannot keep up with live audio."));
        else if (socket.readyState === WebSocket.OPEN) socket.send(chunk);
      },
      end() {
        socket.onclose = socket.onmessage = null;
        socket.close(NORMAL_CLOSURE);
        card.ariaLive = "polite";
        status.show();
      },
    };
  }

  return { leave: () => microphone.stop() };
}
