package operator

import (
	"context"
	"time"
)

// runAndDrain is run for a replica. It goes on answering queries for DNSDrain after ctx ends.
//
// kube-proxy keeps a client's UDP port tied to a pod for as long as that pod is ready, even while it terminates, so a
// preStop sleep is not enough. The health listener closes at once, which makes the pod unready while it still answers.
// lead also ends at once, so that another replica can write meanwhile.
func (p *process) runAndDrain(ctx context.Context, lead task, tasks ...task) error {
	if p.listener == nil || p.DNSDrain <= 0 {
		return p.run(ctx, append(tasks, lead, p.serveHTTP)...)
	}
	drained, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		p.Log.Info("Answering queries until the Service has stopped sending them", "for", p.DNSDrain)
		time.AfterFunc(p.DNSDrain, cancel)
	})()
	return p.run(drained, append(tasks, endingWith(ctx, lead), endingWith(ctx, p.serveHTTP))...)
}

// endingWith returns a task that ends with early as well as with its own context.
func endingWith(early context.Context, run task) task {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(early, cancel)()
		return run(ctx)
	}
}
