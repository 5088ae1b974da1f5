import { useEffect, useRef, useState } from "react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { api } from "./api.js";

export default function Stock() {
  const [rows, setRows] = useState([]);
  const pane = useRef();
  const list = useVirtualizer({ count: rows.length, getScrollElement: () => pane.current, estimateSize: () => 35 });
  useEffect(() => void api("stock").then(setRows), []);
  return (
    <div id="stock" ref={pane} style={{ height: 500, overflow: "auto" }}>
      <div style={{ height: list.getTotalSize(), position: "relative" }}>
        {list.getVirtualItems().map((row) => (
          <div className="part" key={row.key} style={{ position: "absolute", height: row.size, transform: `translateY(${row.start}px)` }}>{rows[row.index]}</div>
        ))}
      </div>
    </div>
  );
}
