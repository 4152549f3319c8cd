import * as api from "../api.js";
import { onFiles, showHeld } from "../drop.js";
import { Player } from "../player.js";
import { setUpWorkbench } from "../timeline/workbench.js";

const JOB_KEY = "earmark-meeting"; // the tab remembers its job, so that a reload finds it again
const POLL_MS = 250;

export default function setUp(view, status) {
  const part = (selector) => view.querySelector(selector);
  const workbench = setUpWorkbench(part(".workbench"), status, new Player(view, status));

  function showProgress(share) {
    part(".job").hidden = share === null;
    if (share) part(".job progress").value = share;
    else part(".job progress").removeAttribute("value");
  }

  /** Stops the job, and has the service erase the recording. */
  function discard() {
    const id = sessionStorage.getItem(JOB_KEY);
    sessionStorage.removeItem(JOB_KEY);
    if (id) api.remove(`timelines/${id}`).catch(() => {}); // it expires anyway
    workbench.hide();
    showProgress(null);
    showHeld(view, null);
    part(".discard").hidden = true;
  }

  /** `first(signal)` gives the job as it is now. */
  function follow(first) {
    status.during("Working out who spoke when…", async (signal) => {
      try {
        let job = await first(signal);
        sessionStorage.setItem(JOB_KEY, job.id);
        showHeld(view, job.file);
        while (job.state === "running") {
          showProgress(job.progress);
          await new Promise((resolve) => setTimeout(resolve, POLL_MS));
          job = await api.get(`timelines/${job.id}`, {}, signal);
        }
        if (job.failure) throw api.failure(job.failure);
        showProgress(null);
        part(".discard").hidden = false;
        await workbench.show(job);
        if (!job.timeline.turns.length) return "No speech was found in this recording.";
      } catch (error) {
        if (!signal.aborted) api.isPassing(error) ? showProgress(null) : discard();
        throw error;
      }
    });
  }

  onFiles(view, status, (audio) => {
    discard();
    showHeld(view, audio.name);
    showProgress(0);
    follow((signal) => api.post("timelines", { audio }, signal));
  });
  part(".job button").onclick = part(".discard").onclick = () => {
    status.cancel();
    discard();
  };

  return {
    enter() {
      const id = sessionStorage.getItem(JOB_KEY);
      if (id && !status.isBusy) follow((signal) => api.get(`timelines/${id}`, {}, signal));
    },
  };
}
