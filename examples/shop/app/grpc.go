package app

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/examples/shop/session"
	"github.com/staunch/staunch/examples/shop/shoppb"
	"github.com/staunch/staunch/shed"
	"github.com/staunch/staunch/staunchgrpc"
)

// rpc serves the shop over gRPC. Like the HTTP handlers, its methods only
// return their errors.
type rpc struct {
	shoppb.UnimplementedShopServer
	shop     *orders.Shop
	sessions *session.Store
}

func newGRPC(svc *staunch.Service, shop *orders.Shop, sessions *session.Store) *grpc.Server {
	server := grpc.NewServer(staunchgrpc.ServerOptions(svc, &staunchgrpc.Options{Criticality: rankMethod})...)
	shoppb.RegisterShopServer(server, rpc{shop: shop, sessions: sessions})
	reflection.Register(server)
	return server
}

func rankMethod(_ context.Context, method string) shed.Criticality {
	if method == shoppb.Shop_Checkout_FullMethodName {
		return shed.CriticalPlus
	}
	return shed.Critical
}

func (r rpc) Checkout(ctx context.Context, cart *shoppb.Cart) (*shoppb.Order, error) {
	if err := r.sessions.CheckBuyer(bearerToken(metadata.ValueFromIncomingContext(ctx, "authorization"))); err != nil {
		return nil, err
	}
	order, err := r.shop.Checkout(ctx, orders.Cart{SKU: cart.GetSku(), Quantity: int(cart.GetQuantity()), Card: cart.GetCard()})
	return orderMessage(order), err
}

func (r rpc) GetOrder(ctx context.Context, request *shoppb.OrderRequest) (*shoppb.Order, error) {
	order, err := r.shop.Order(ctx, noteOrder(ctx, request.GetId()))
	return orderMessage(order), err
}

func (r rpc) GetReceipt(ctx context.Context, request *shoppb.OrderRequest) (*shoppb.Receipt, error) {
	receipt, err := r.shop.Receipt(ctx, noteOrder(ctx, request.GetId()))
	return &shoppb.Receipt{ChargeId: receipt.ChargeID, Cents: int64(receipt.Cents)}, err
}

func (r rpc) StreamOrders(request *shoppb.OrdersRequest, stream grpc.ServerStreamingServer[shoppb.Order]) error {
	for _, id := range request.GetIds() {
		order, err := r.shop.Order(stream.Context(), id)
		if err != nil {
			noteOrder(stream.Context(), id)
			return err
		}
		if err := stream.Send(orderMessage(order)); err != nil {
			return err
		}
	}
	return nil
}

func orderMessage(order orders.Order) *shoppb.Order {
	return &shoppb.Order{Id: order.ID, Sku: order.SKU, Quantity: int32(order.Quantity), Cents: int64(order.Cents), Status: string(order.Status)}
}
