// Turn what was dropped or chosen into a list of { path, file }, without hidden files.

export function chosenFiles(input) {
  return visible([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
}

export async function droppedFiles(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesUnder(entry) : [{ path: file.name, file }];
  });
  return visible((await Promise.all(found)).flat());
}

// With a folder for each person, the user may give those folders or the one that holds them.
export function byPerson(files) {
  const tops = new Set(files.map(({ path }) => path.split("/")[0]));
  const wrapped = tops.size === 1 && files.some(({ path }) => path.split("/").length > 2);
  return wrapped ? files.map(({ path, file }) => ({ path: path.replace(/^[^/]*\//, ""), file })) : files;
}

async function filesUnder(entry) {
  if (entry.isFile) {
    return [{ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  }
  const reader = entry.createReader();
  const files = [];
  // Each call gives only the next hundred or so.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    files.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
  return files;
}

function visible(files) {
  return files.filter(({ path }) => !path.split("/").some((part) => part.startsWith(".")));
}
