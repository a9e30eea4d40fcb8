package conform

import (
	"runtime"
	"sync"

	"patchbay/mcp/tool"
)

// toolsPerWorker is the least that is worth a goroutine.
const toolsPerWorker = 256

// mendTools gives an item for each tool, in order. A long list is shared among the cores, which have nothing else to
// do once the servers have answered.
func (r Revision) mendTools(tools []tool.Definition) []Item {
	items := make([]Item, len(tools))
	share := max(toolsPerWorker, len(tools)/runtime.GOMAXPROCS(0)+1)
	var workers sync.WaitGroup
	for start := 0; start < len(tools); start += share {
		workers.Go(func() {
			for i := start; i < min(start+share, len(tools)); i++ {
				items[i] = r.Tool(tools[i].Raw, tools[i].Name)
			}
		})
	}
	workers.Wait()
	return items
}
