package tour

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/examples/shop/shoppb"
)

// streamOrders reads a stream to its end, with a client that has no Staunch.
func (s *stage) streamOrders(ids ...string) reply {
	r := reply{request: "gRPC StreamOrders " + strings.Join(ids, ", ")}
	st := status.Convert(s.receiveOrders(&r, ids))
	r.grpcCode, r.Detail, r.raw = st.Code(), st.Message(), fmt.Sprint(r.streamed, st.Proto())
	for _, detail := range st.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			r.Code = detail.GetReason()
		case *errdetails.RequestInfo:
			r.RequestID = detail.GetRequestId()
		}
	}
	return r
}

func (s *stage) receiveOrders(r *reply, ids []string) error {
	conn, err := grpc.NewClient(s.GRPCAddr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // it fails only if it is closed already
	ctx, cancel := context.WithTimeout(s.ctx, client.Timeout)
	defer cancel()
	stream, err := shoppb.NewShopClient(conn).StreamOrders(ctx, &shoppb.OrdersRequest{Ids: ids})
	for err == nil {
		var order *shoppb.Order
		if order, err = stream.Recv(); err == nil {
			r.streamed = append(r.streamed, fmt.Sprintf("order %s, %s", order.GetId(), order.GetStatus()))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
