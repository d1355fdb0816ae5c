class Shop {
public:
    bool has_sale() const;
    int price(int count) const;

private:
    int each_ = 3;
};
